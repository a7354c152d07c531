"""Paths and globs of Parquet, IPC, text and Excel files."""

from binsift.input.files.dialect import Dialect, FileKeywords, reading
from binsift.input.files.file import File, is_path

__all__ = ["Dialect", "File", "FileKeywords", "is_path", "reading"]
