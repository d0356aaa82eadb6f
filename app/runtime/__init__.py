"""Background execution, the kernel cache, logging and the app's directories."""
