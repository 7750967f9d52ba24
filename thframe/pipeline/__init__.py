"""Data goes one way: source, prepare, histogram, selector, thresholds, labels, refine."""
