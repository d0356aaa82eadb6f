"""Running an optimizer on an objective, and replaying any of its steps."""
