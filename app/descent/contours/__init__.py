"""Panels in weight space: contours, the 3-D surface, basins and a function's curve."""
