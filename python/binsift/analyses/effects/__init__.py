"""`effects`: how much each column matters to a model, and how."""
