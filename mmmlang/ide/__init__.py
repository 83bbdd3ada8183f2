"""What an editor needs to know about text as it is typed."""
