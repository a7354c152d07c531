"""From the user's frame and keywords to Polars columns and validated options.

Whole columns meet only the Series methods that Polars runs directly. Those that start its query
engine, such as `fill_null`, `replace` and `sort`, hang in a forked child.
"""
