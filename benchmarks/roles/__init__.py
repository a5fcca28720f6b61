"""What the roles cost, and the scripts that fit their weights."""
