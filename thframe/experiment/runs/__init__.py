"""Compute the runs of an experiment, and store them."""
