"""The same work for many participants, on all cores or on a Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ...config.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
WORTH_PROCESSES_S = 6.0  # of work: each process takes about a second to load the compiled code
CONNECT_S = 10


class Workers(NamedTuple):
    cores: int | None = None  # by default all
    scheduler: str | None = None  # the address of a Dask cluster's

    def each(
        self, function: Callable[[T], R], items: Sequence[T], what: str, about_s: float
    ) -> list[R]:
        """In order. `about_s` is roughly how long all of it would take one core."""
        results = (
            _on_cluster(function, items, self.scheduler)
            if self.scheduler
            else _here(function, items, self.cores, about_s)
        )
        console = Console(stderr=True)
        columns = Progress.get_default_columns()
        bar = Progress(
            *columns,
            MofNCompleteColumn(),
            console=console,
            transient=True,
            disable=not console.is_interactive,
        )
        with closing(results), bar:
            return list(bar.track(results, len(items), description=what))


ALL_CORES = Workers()


def _here(
    function: Callable[[T], R], items: Sequence[T], cores: int | None, about_s: float
) -> Generator[R, None, None]:
    """Threads start at once, but share the Python between the compiled calls."""
    import joblib

    backend = "loky" if about_s > WORTH_PROCESSES_S else "threading"
    jobs = max(min(cores or joblib.cpu_count(), len(items)), 1)
    yield from joblib.Parallel(jobs, backend, "generator")(map(joblib.delayed(function), items))


def _on_cluster(
    function: Callable[[T], R], items: Sequence[T], address: str
) -> Generator[R, None, None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'.") from error
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there.") from error
    with client:
        # Dask would take a tuple or a dataclass among the arguments apart.
        for future in [client.submit(partial(function, item), pure=False) for item in items]:
            yield future.result()
