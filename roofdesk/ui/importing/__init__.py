"""Bringing files and pasted rows into the open project."""
