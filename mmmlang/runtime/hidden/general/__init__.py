"""Transitions with any of inputs, explicit stays, a longer memory and a stationary start."""
