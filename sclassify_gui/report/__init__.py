"""Results as tables and sentences, the same in the window and in files."""
