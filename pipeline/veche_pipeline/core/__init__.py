"""What every other layer may use: time, retries, batching, metrics, tracing, names, roles and trust."""
