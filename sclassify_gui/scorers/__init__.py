"""The searches that turn a prepared library and a batch of queries into evidence."""
