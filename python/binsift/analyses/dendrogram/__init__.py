"""`dendrogram`: the levels and numbers that carry a table's main structure, as a tree."""
