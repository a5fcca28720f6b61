"""What each role does, and the memory, models and ledger that it does it with."""
