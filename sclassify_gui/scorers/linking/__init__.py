"""From the hits within a batch to the graph from which new families are built."""
