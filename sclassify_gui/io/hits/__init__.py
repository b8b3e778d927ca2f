"""Other programs' tables of hits."""
