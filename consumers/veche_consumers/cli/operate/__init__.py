"""The commands for running a deployment."""
