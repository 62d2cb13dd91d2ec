"""Turns delimited text and workbooks into rows of cells, and reads the bits, numbers and names in them."""
