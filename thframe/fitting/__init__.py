"""Lend a recipe's model, objective and optimizer to its selector."""
