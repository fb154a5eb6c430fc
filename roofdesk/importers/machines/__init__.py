"""Machines as TOML files: the format, the catalogue, and the user's library."""
