"""The target and what goes with it: its kind, its coding, weights, clusters, strata and groups."""
