"""NVIDIA Nsight Compute and nvprof."""
