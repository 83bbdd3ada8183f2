"""Any model as a first-order process: exploring it, its long run, and pinned draws."""
