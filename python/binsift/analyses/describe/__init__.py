"""`describe`: a row of figures for each column, and the share of repeated rows."""
