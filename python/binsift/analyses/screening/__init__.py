"""`screen` and `target_summary`: single columns against a target."""
