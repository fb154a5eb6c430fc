"""What the points mean: diagnosis, ranking, comparison, what-if projections and analytic workloads."""
