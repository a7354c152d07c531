"""The results of the views of a whole table."""
