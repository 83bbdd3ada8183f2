"""Mixtures in which each whole sequence belongs to one class."""
