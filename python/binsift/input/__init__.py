"""From the user's frame and keywords to Polars columns and validated options."""
