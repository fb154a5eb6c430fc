"""roofdesk: rooflines from any profiler. Scripts start at `roofdesk.api`."""

__version__ = "1.0.0"
