"""Classifiers that are learned without labels."""
