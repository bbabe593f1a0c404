"""Numba's cache of compiled code, in a folder of our choice and quicker to load from.

This leans on Numba's private `_cache` and `_load_overload`; `tests/config/test_jit.py` guards both.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class CodeCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = theirs

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Numba would first ready its whole compiler, in half a second. The runtime is enough."""
        rtsys.initialize(target_context)
        return self._load_overload(signature, target_context)
