"""The kernels of a neural network. Their digits are the same on every processor.

Sums run in a fixed order, without fused multiply-add, BLAS or the system's mathematical library.
Layer sizes are data, so changing the architecture compiles nothing.
"""
