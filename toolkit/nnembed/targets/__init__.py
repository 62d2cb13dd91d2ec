"""One folder for each family of chips."""
