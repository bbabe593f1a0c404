"""A report's parts, and the files that they become."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib as mpl
from matplotlib.figure import Figure

from ...config.errors import InputError
from ...config.files import writing
from ..analysis.sample import REAL
from ..analysis.tables import Table
from ..words import SOURCES

OPEN_ROWS = 15  # a longer table starts folded
MAKER = "reachloop report"  # in each figure's metadata, so that a later report clears only ours
STYLE: Any = {
    "text.parse_math": False,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9,
    "svg.hashsalt": "reachloop",
    "pdf.fonttype": 42,  # which journals ask for
}


class Picture(NamedTuple):
    name: str  # of its files; never a user's text
    figure: Figure
    caption: str


Part = str | Table | Picture


class Section(NamedTuple):
    title: str
    parts: Sequence[Part]
    findings: Sequence[str] = ()  # for the top of the page


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved inside this."""
    with mpl.rc_context(STYLE):
        yield


def figures_folder(out: Path) -> Path:
    return out.with_name(f"{out.stem}-figures")


def require_place(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"--out {out}: must be a file whose name ends in .html.")


def write(
    out: Path, title: str, source: str, sections: Sequence[Section], notes: Sequence[str]
) -> list[Path]:
    """It replaces an earlier report. Returns the figures' files."""
    files: dict[str, bytes] = {}
    images = {}
    for name, figure, _ in (p for s in sections for p in s.parts if isinstance(p, Picture)):
        if source not in REAL:  # a figure travels without its page
            figure.supxlabel(f"{source} data", x=1, ha="right", size="small", color="0.4")
        for form, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            figure.savefig(
                drawn := io.BytesIO(), format=form, metadata=undated | {"Creator": MAKER}
            )
            files[f"{name}.{form}"] = drawn.getvalue()
        images[name] = base64.b64encode(files[f"{name}.svg"]).decode()
    template = (Path(__file__).with_name("page") / "report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        title=title,
        source=SOURCES.get(source, f"The source of these data is given as '{source}'."),
        is_real=source in REAL,
        findings=[line for section in sections for line in section.findings],
        notes=[*notes],
        sections=sections,
        images=images,
        open_rows=OPEN_ROWS,
    )
    folder = figures_folder(out)
    with writing(f"--out {out}"):
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.iterdir():
            if old.suffix in (".svg", ".pdf") and MAKER.encode() in old.read_bytes():
                old.unlink()
        for name, content in files.items():
            (folder / name).write_bytes(content)
        out.write_text(page, encoding="utf-8")
    return [folder / name for name in files]
