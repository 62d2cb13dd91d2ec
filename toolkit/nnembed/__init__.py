"""From a truth table or a small data set to verified firmware. See docs/api.md."""

import lazy_loader

# __init__.pyi lists the names. Each is imported on first use, so that `nnembed --help` and the idle pytest
# plugin load nothing heavy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
