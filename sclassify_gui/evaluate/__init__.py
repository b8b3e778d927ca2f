"""Cross-validation on a library, and the coefficients and limits that follow from it."""
