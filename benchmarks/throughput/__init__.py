"""Tasks per CPU-second on Kafka, beside LangGraph with mem0."""
