"""Present an experiment: its page, charts and LaTeX tables."""
