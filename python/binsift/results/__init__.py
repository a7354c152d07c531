"""What analyses return: bins, summaries and rankings."""
