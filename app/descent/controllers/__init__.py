"""The Descent tab's state and results. They outlive its views."""
