"""The commands for building and trying a team."""
