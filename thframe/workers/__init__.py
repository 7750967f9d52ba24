"""Run a recipe on an input, and spread many such runs over processes."""
