"""The inspector: why a query is where it is, and what a family is like."""
