"""How the roles use the team's rules: running them, and putting what they decide into a result."""
