"""Built-in, generated, painted and downloaded datasets."""
