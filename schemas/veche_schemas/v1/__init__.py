"""Messages generated from `schemas/proto` by `make schemas`."""
