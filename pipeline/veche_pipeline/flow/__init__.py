"""The way of a task through the roles and the ledger, whatever carries its messages."""
