"""The workload explorer."""
