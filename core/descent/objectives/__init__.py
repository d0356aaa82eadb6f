"""Objectives: the functions that training minimizes and that surfaces show."""
