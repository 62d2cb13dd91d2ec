"""One TOML file for each board. See docs/boards.md."""
