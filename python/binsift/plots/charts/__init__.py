"""The numbers of each figure, apart from any drawing."""
