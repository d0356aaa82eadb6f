"""One step's numbers: the typeset equations and the tables."""
