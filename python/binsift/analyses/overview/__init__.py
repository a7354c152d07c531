"""What the views of a whole table share: their columns, sums of pairs, and a base result."""
