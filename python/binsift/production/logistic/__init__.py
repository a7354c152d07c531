"""A user's logistic model for a scorecard: its coefficients, and checks of it against rows."""
