"""SClassify: protein family classification. Scripts start from `sclassify_gui.api`."""

__version__ = "1.0.0"
