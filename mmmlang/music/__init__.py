"""Voices and notes, in files, as sound and played live."""
