"""How a record becomes a memory: its checks, the write policy and its conflicts."""
