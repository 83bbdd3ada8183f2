"""Chains: finding a history's rule, counting, walking and scoring."""
