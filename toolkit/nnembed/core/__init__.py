"""The values that every stage shares, and the files that they are kept in."""
