"""Readers for profilers, tables and machine files. `registry.read_path` picks one by content."""
