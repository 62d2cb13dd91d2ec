"""One folder for each kind of program."""
