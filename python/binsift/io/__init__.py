"""Paths, globs, folders and URLs as Polars frames, with a module for each format."""
