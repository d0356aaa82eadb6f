"""Models: differentiable functions from parameters and inputs to outputs."""
