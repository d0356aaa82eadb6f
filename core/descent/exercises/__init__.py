"""Exercises for hand calculation: seeded variants of a run, with each known fault's answer."""
