"""The hits that a job needs, from our own search or from another program's table."""
