"""Working on one session together: review threads, and comparing and merging copies."""
