"""The parts that text, plots and pages are made of. Nothing here prints, or knows a kind of program."""
