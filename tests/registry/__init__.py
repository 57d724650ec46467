"""Guests in a real OCI registry."""
