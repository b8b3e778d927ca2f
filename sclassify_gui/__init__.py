"""SClassify: protein family classification. Scripts start from `sclassify_gui.api`."""

__version__ = "0.1.0"
