"""The published SClassify rules: pure functions of the hits and a cutoff."""
