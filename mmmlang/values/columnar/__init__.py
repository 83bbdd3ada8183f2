"""What columns are made of: their storage, and the work that is done on all rows at once."""
