"""Apache Kafka from its Maven artifacts, on loopback. Needs Java 17 and Maven, and no Docker."""
