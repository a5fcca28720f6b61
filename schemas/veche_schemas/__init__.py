"""The wire contract of Veche: messages, topic names and the client that other services use."""
