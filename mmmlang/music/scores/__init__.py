"""MusicXML and ABC, through music21."""
