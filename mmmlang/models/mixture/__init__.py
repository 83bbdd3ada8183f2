"""Mixed memory, factorial and factorial hidden models."""
