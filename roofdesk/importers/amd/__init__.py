"""AMD uProf, ROCm Compute Profiler and rocprof."""
