"""`validate`: whether columns' bins hold on other rows."""
