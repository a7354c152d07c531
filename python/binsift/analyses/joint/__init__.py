"""`best_subsets` and `interactions`: several columns at once against a target."""
