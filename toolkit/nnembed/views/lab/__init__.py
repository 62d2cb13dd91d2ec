"""The parts that every kind's lab sheet shares. The page's HTML, style and scripts are in templates/."""
