"""How hidden states start and move."""
