"""Backbone features, and the comparison of two structures."""
