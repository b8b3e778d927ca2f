"""The evidence behind one query or family, for the window's inspector and the exports."""
