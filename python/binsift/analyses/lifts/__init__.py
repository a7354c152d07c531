"""`lifts`: the levels of two columns that occur together more often than by chance."""
