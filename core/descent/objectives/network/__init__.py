"""The empirical risk of a neural network, and its slices."""
