"""The kernel table, and what the window's tables share."""
