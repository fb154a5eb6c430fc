"""The commands. Qt is loaded only to draw, and pyqtgraph only for the window."""
