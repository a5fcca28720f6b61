"""The formats of other services' events: JSON, CloudEvents, Avro and Protobuf, and the schema registry."""
