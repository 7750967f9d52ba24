"""The types that every other layer shares. Nothing here imports the rest of thframe."""
