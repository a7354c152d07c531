"""`segments`: groups of similar rows, by k-modes."""
