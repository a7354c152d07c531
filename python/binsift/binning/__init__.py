"""Fits the bins of a table's columns, and codes rows by them."""
