"""The algorithms: rewriting sequences into partitions, searching them, and condensing."""
