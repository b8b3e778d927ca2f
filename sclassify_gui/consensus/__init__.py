"""Placing structures in a hierarchy: components, bins, decision trees, votes and the learnt blend."""
