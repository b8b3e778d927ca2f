"""Cross-validation on a library, and the cutoff that follows from it."""
