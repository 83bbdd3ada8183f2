"""Chains in continuous time. docs/rates.md gives the likelihood."""
