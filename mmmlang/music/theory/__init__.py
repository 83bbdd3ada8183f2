"""Keys, meters and chords."""
