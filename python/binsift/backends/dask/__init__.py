"""The back end for Dask DataFrames, whose partitions are summarised on the workers."""
