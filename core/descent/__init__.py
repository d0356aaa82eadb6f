"""Gradient descent: objectives, their optimization, and the analysis of a run."""
