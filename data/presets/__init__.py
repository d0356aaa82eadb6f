"""Textbook presets: the figures of the two labs, and worked examples of well-known courses."""
