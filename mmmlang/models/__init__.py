"""The models that users hold."""
