"""The lab sheet: one self-contained page. Python works out every value, and the page only shows them."""
