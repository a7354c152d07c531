"""`associations`: how strongly each column goes with each other."""
