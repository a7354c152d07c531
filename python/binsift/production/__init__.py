"""Bins that go to production: fitting a whole table, transforming, saving and exporting."""
