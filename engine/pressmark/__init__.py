"""Pressmark: an offline library catalogue that explains every score.

Each name loads on first use, so that a command pays only for what it needs. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
