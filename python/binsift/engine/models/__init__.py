"""Fits or questions a model on a sample of rows, for `effects`."""
