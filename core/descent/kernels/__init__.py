"""The inner loops of training: plain Python that `compiled` passes to Numba unchanged.

Sums run in a fixed order, so interpreted and compiled runs agree to the last bit.
"""
