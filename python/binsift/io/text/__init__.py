"""Delimited text files: where the table lies, and how its values are spelled and typed."""
