"""The window and the command line."""

import os

# The app runs its own threads. NumPy's would wait for each other whenever a core is busy, which
# makes small products a hundred times slower. It reads this when it is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
