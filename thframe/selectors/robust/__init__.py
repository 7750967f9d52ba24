"""The selectors that the recipe `auto` is made of. docs/auto.md explains them together."""
