"""Whether a text bears out a claim. The critic and the auditor both ask here."""
