"""What the views of a whole table share: their columns, counts of pairs, and a base result."""
