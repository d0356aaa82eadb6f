"""Compares the numbers that a user's own descent printed with a correct one, and names faults.

Only numbers are read: the user's code is never run.
"""
