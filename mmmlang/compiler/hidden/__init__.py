"""The parts of a hidden model's declaration."""
