"""The rules, each behind one interface: fit it to a library, choose thresholds, and predict an annotation."""
