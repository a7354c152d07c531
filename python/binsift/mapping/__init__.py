"""Which bin a value falls in, and how to apply that in memory or as a Polars expression."""
