"""Whether a task starts now or waits, and starting those that waited."""
