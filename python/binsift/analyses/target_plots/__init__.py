"""`plot_target` and `plot_crosstabs`: figures that are drawn from the rows."""
