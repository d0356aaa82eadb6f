"""Panels in data space: the rows, and the model's predictions among them."""
