"""A second board that works a kit's wires."""
