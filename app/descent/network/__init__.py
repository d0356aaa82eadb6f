"""The panels of a neural network, which are imported when the first one is trained."""
