"""The workbench for structures."""
