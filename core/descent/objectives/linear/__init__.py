"""The empirical risk of a linear model, and the algorithms that its convexity allows."""
