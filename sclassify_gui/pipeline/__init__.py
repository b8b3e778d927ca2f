"""The stages from a library and queries to an annotation, and projects that store them."""
