"""Matching proteins, and regions of them, with the families' profiles."""
