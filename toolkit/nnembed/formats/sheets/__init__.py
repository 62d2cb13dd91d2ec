"""Turns delimited text and workbooks into rows of cells, for the readers of tables, machines and data."""
