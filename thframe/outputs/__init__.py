"""Write into a folder without losing anything that is in it."""
