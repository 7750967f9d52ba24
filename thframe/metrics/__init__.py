"""Scores for experiments."""

METRICS = ()
