"""The AsyncAPI document of a deployment."""
