"""The worker: the roles, driven by Kafka."""
