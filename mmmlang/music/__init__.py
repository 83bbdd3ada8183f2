"""Voices and notes, MIDI files and sound."""
