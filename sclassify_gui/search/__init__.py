"""Exact Smith-Waterman search, with e-values."""
