"""The ways in which a library gives its proteins their families."""
