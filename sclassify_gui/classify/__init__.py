"""The rules that classify queries. They are pure functions of the evidence and the thresholds."""
