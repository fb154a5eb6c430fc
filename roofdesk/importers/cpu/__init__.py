"""Readers for CPU profilers, and for the tools that measure a CPU's ceilings."""
