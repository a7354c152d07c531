"""Feeds rows to the core's fold, which takes each column through its passes."""
