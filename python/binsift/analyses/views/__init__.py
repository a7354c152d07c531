"""Views of a whole table, each of which fits on a screen."""
