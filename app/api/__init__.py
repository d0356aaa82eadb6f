"""The computations behind the window and the command line. Nothing here imports Qt."""
