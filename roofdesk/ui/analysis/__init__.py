"""Diagnosis, what-if, ranking and comparison in the window."""
