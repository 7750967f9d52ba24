"""Many inputs through one recipe, to files."""
