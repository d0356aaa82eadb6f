"""Exercises from scenes: their text, their files and their dialog."""
