"""What a sequence must be like, one constraint to a file."""
