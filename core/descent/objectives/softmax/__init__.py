"""The empirical risk of a linear model with one output per class, under the softmax loss."""
