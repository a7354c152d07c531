"""Reads a user's logistic model for a scorecard, and checks it against rows."""
