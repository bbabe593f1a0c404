"""An export appears whole or not at all, and never in place of anything."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from ...config.errors import InputError
from ...rt.recording.reader import Recording


def export(parts: Sequence[Recording], form: str, folder: Path) -> list[Path]:
    """Each format is a module here, with `names`, `write` and the files that a folder may share."""
    module = import_module(f"{__package__}.{form}_format")
    shared = [name for name in getattr(module, "SHARED", ()) if not (folder / name).exists()]
    names = [*module.names(parts), *shared]
    try:
        for name in (name for name in names if (folder / name).exists()):
            raise FileExistsError(0, "", str(folder / name))
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".unfinished", ".", folder) as draft, ExitStack() as undo:
            module.write(parts, Path(draft))
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch(exist_ok=False)
                undo.callback((folder / name).unlink)
                Path(draft, name).replace(folder / name)
            undo.pop_all()
    except FileExistsError as error:
        raise InputError(f"{error.filename}: exists already. Choose another --out.") from error
    except OSError as error:
        raise InputError(
            f"--out {folder}: cannot write there. {error.strerror or error}."
        ) from error
    return [folder / name for name in names]
