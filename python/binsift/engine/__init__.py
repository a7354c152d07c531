"""Feeds columns and their target to the Rust fold."""
