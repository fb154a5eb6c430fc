"""The jobs that the window, the command line and the Python API share: loading inputs, and results as JSON."""
