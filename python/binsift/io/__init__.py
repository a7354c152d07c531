"""Paths, globs, folders and URLs as Polars frames, with a module for each format."""

from binsift.io.dialect import Dialect, FileKeywords, reading
from binsift.io.file import File, is_path

__all__ = ["Dialect", "File", "FileKeywords", "is_path", "reading"]
