"""The formats that hold protein sequences."""
