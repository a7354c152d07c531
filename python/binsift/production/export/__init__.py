"""Bins and scorecards in the languages of other systems."""
