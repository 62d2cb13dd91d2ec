"""Reports of kits' results, one module for each format."""
