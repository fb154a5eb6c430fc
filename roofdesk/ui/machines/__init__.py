"""Fetching, deriving, scaling, measuring and keeping machines."""
