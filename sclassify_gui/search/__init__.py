"""Exact Smith-Waterman search with e-values, and matching with family profiles."""
