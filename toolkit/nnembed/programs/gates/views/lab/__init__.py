"""What a truth table adds to a lab sheet. Its HTML and scripts are in templates/."""
