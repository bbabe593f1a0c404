"""A user's files and folders, with one clear message when they cannot be used."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(
                f"{path}: {size / 1e6:.1f} MB is past the limit of {max_bytes / 1e6:g} MB for "
                "this kind of file. Check that it is the right one."
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: is not UTF-8 text. Save it as UTF-8 (from a spreadsheet: as 'CSV UTF-8')."
        ) from error
    except ValueError as error:
        raise InputError(f"{str(path)!r}: is no name for a file.") from error


@contextmanager
def writing(place: object) -> Iterator[None]:
    """`place` is how the user named it."""
    try:
        yield
    except OSError as error:
        is_taken = isinstance(error, FileExistsError)
        cause = f"{error.filename} is a file" if is_taken else error.strerror or error
        raise InputError(f"{place}: cannot write there. {cause}. Choose another place.") from error


@contextmanager
def writing_in(folder: Path, option: str = "") -> Iterator[None]:
    """The folder is made if need be."""
    with writing(f"{option} {folder}".strip()):
        folder.mkdir(parents=True, exist_ok=True)
        yield


@contextmanager
def drafting_in(folder: Path, option: str) -> Iterator[Path]:
    """A hidden place in the folder, from which finished files are moved. The rest is removed."""
    with writing_in(folder, option):
        drafts = tempfile.TemporaryDirectory(".unfinished", ".", folder, ignore_cleanup_errors=True)
    with drafts:
        with suppress(OSError):  # some disks have no modes
            shutil.copymode(folder, drafts.name)  # a cluster's workers may have another account
        yield Path(drafts.name).absolute()
