"""Cross-validation on a library: splits, fitting, curves and automatic thresholds."""
