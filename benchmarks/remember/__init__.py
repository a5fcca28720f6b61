"""What a team's `remember` rules cost."""
