"""Signing in with the company's identity provider, by OpenID Connect."""
