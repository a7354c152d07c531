"""What the views of a whole table count and compute."""
