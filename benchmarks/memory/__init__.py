"""Memory beside mem0, and the recall of selection."""

import os

# As the `veche` command and the peer have it. It must be set before numpy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
