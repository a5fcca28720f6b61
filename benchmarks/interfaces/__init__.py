"""The same tasks through each way in: Kafka with the Python client, HTTP and the command line."""
