"""Opening, saving, recovering, comparing and merging sessions in the window."""
