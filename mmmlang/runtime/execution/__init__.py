"""How loops are run: compiled or not, and side by side."""
