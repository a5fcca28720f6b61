"""Debezium's PostgreSQL connector in a standalone Kafka Connect, from Maven. Needs Java 17 and Maven, and no Docker."""
