"""Any table of kernels: `grid` splits it into cells, `layout` finds its shape, and `reader` makes runs of it."""
