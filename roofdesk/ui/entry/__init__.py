"""Typing in machines and kernels by hand."""
