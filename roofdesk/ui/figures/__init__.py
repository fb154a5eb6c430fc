"""Managing, styling and exporting figures from the window."""
