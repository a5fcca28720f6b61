"""What drives the roles: Kafka workers, the embedded runner and the doors that people use."""
