"""Factorial hidden models in which some part emits numbers or channels."""
