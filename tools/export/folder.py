"""An export appears whole or not at all, and never in place of anything."""

from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from ...config.errors import InputError
from ...config.files import drafting_in, writing
from ...rt.recording.reader import Recording


def export(parts: Sequence[Recording], form: str, folder: Path) -> list[Path]:
    """Each format is a module here, with `names`, `write` and the files that a folder may share."""
    module = import_module(f"{__package__}.{form}_format")
    with drafting_in(folder, "--out") as drafts, writing(f"--out {folder}"), ExitStack() as undo:
        shared = [name for name in getattr(module, "SHARED", ()) if not (folder / name).exists()]
        names = [*module.names(parts), *shared]
        for name in names:
            if (folder / name).exists():
                raise InputError(f"{folder / name}: exists already. Choose another --out.")
        module.write(parts, drafts)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch(exist_ok=False)  # another export may have got there meanwhile
            undo.callback((folder / name).unlink)
            (drafts / name).replace(folder / name)
        undo.pop_all()
    return [folder / name for name in names]
