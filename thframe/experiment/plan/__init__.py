"""Read and check an experiment file, and list its inputs and recipes."""
