"""Plotting primitives shared by both tabs."""
