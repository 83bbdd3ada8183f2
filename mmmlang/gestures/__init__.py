"""Pipelines from a photo to a label."""
