"""Three ways to feed rows to the fold: from memory, from a Polars stream, and on a Dask cluster."""
