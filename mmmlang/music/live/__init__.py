"""Playing while the program goes on."""
