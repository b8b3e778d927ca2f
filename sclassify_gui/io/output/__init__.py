"""Writing files without harming any that are there."""
