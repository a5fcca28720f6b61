"""What one tenant's flood does to another on the same topic."""
