"""Tables, plots and pages. Nothing here prints."""
