"""Where values go: a terminal, or a file of text."""
