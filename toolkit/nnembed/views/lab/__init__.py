"""The lab sheet: one self-contained page. Its scripts are in templates/, one for each job."""
