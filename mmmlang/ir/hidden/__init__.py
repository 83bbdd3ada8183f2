"""The pieces that hidden models are made of."""
