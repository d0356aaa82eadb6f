"""Numerical code on arrays. It uses no Qt, files, pandas or translated messages."""
