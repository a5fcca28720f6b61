"""What `veche doctor` checks. No check migrates a database, creates a topic or joins a consumer group."""
