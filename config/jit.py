"""How all of our code is compiled.

`@jit` marks a function that compiled code calls; called from Python, it runs as Python.
`@inlined` is the same, but copied into its callers, so that their constants unroll its loops.
`@entry` marks a door from Python into compiled code, cached on disk and run without the GIL.
`@calculation` is such a door for maths that the servo never calls. It may allocate.
`@methods` lets compiled code call the methods of a NamedTuple.
"""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

from .compiling import progress

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

# With NumPy's error model a division by zero gives inf or NaN, which the safety stage catches;
# Python's would raise, and end the servo with torque applied. Without Numba's runtime (_nrt),
# code that allocates does not compile. Never add fastmath: it removes the tests for NaN.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
# These three flags let sums be reordered, and so done many at once. They keep NaN and infinity.
CALCULATING: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp"},
    "forceinline": True,
}
COMPILED_PACKAGES = ("config", "devices", "estimators", "rt.servo")

_classes: dict[str, type] = {}
_methods: dict[str, Callable[..., Any]] = {}  # the first of each name, whose arguments all share
_marked: list[tuple[Callable[..., Any], dict[str, Any]]] = []  # of which Numba has yet to hear


def jit(function: F) -> F:
    return _mark(function, OPTIONS)


def inlined(function: F) -> F:
    return _mark(function, OPTIONS | {"forceinline": True})


def entry(function: F) -> F:
    return _cached(function, OPTIONS)


def calculation(function: F) -> F:
    return _cached(function, CALCULATING)


def _mark(function: F, options: dict[str, Any]) -> F:
    _require_digested(function)
    _marked.append((function, options))
    return function


@cache
def _numba() -> Any:
    """It is slow to import and to tell of each function, so both wait until there is a need."""
    import numba
    from numba.core import event

    class Compiling(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while _marked:
                function, options = _marked.pop()
                numba.extending.register_jitable(**options)(function)
            progress.start()

        def on_end(self, _: object) -> None:
            progress.end()

    event.register("numba:compile", Compiling())
    return numba


def _cached(function: F, options: dict[str, Any]) -> F:
    _require_digested(function)
    from .code_cache import CodeCache

    compiled = _numba().njit(nogil=True, **options)(function)
    # Given a folder that it cannot write to, Numba would cache beside the source, undigested.
    if os.access(cache_folder(), os.W_OK):
        compiled._cache = CodeCache(function, cache_folder())
    return cast(F, compiled)


def methods(cls: C) -> C:
    """This is how one cached loop serves every device: it just calls `device.read(...)`."""
    if _classes.setdefault(cls.__name__, cls) is not cls:
        raise TypeError(f"Numba tells NamedTuples apart by name, and {cls.__name__} is taken")
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _require_digested(method)
            if _methods.setdefault(name, method) is method:
                _overload(name, method)
    return cls


def _overload(name: str, method: Callable[..., Any]) -> None:
    @wraps(method)  # Numba takes the arguments from this signature
    def choose(self: Any, *_: Any) -> Callable[..., Any] | None:
        return getattr(self.instance_class, name, None)

    numba = _numba()
    numba.extending.overload_method(numba.types.BaseNamedTuple, name, jit_options=OPTIONS)(choose)


@cache
def cache_folder() -> Path:
    """A folder named for the compiled sources.

    Numba alone notices an edit only in the file of the cached function, so an edited safety
    check would go on running as the old one.
    """
    root = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for package in COMPILED_PACKAGES:
        for source in sorted(root.joinpath(*package.split(".")).rglob("*.py")):
            digest.update(source.read_bytes())
    folder = platformdirs.user_cache_path("reachloop") / digest.hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _require_digested(function: Callable[..., Any]) -> None:
    if not function.__module__.removeprefix("reachloop.").startswith(COMPILED_PACKAGES):
        raise TypeError(f"Add {function.__module__} to COMPILED_PACKAGES, or its cache goes stale")
