"""The rules: pure functions of the evidence and the limits."""
