"""The inspector, and its pages for machines, ceilings, runs and kernels."""
