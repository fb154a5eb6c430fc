"""The Python API: the window's and the command line's jobs as functions. Qt is loaded only to draw."""
