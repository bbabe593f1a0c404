"""The commands and their options. Each imports what it needs, so that `--help` is quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ...config.errors import InputError
from ...config.faults import KINDS, LAPSES
from . import analysis_commands
from .options import Columns, Json, Learner, Lengths, LengthUnit, Seed

app = typer.Typer(
    help="The open controller for robotic manipulanda in human motor-learning labs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(analysis_commands.app)

Reacher = StrEnum("Reacher", ["bayesian", "mle", "single-rate", "two-rate", "none"])
TimeUnit = StrEnum("TimeUnit", ["s", "ms"])
Format = StrEnum("Format", ["csv", "parquet", "mat", "bids", "xlsx"])

Rig = Annotated[str | None, Option(metavar="FILE|NAME", help="By default `emulator`.")]
Participant = Annotated[
    str | None, Option(metavar="ID", help="Stored with the data, as typed. A real rig needs one.")
]
Out = Annotated[Path | None, Option(metavar="DIR", help="By default `recordings`.")]
Trials = Annotated[int | None, Option(min=1, metavar="N", help="Stop after this many trials.")]
Rate = Annotated[int | None, Option(metavar="N", help="The servo's rate; by default the rig's.")]
Fast = Annotated[bool, Option("--fast", help="Virtual time, as fast as the CPU allows.")]
Headless = Annotated[
    bool, Option("--headless", help="No window and no keys: a line for each trial.")
]
Stream = Annotated[str, Option(metavar="ENDPOINT", help="Where to publish.")]
Fault = Annotated[
    str | None,
    Option(metavar="KIND@SECONDS", help=f"Make the emulator suffer one of: {', '.join(KINDS)}."),
]
Key = Annotated[Path | None, Option(metavar="FILE", help="For an encrypted stream; see `keys`.")]
Watched = Annotated[bool, Option("--dashboard", help="Serve the dashboard beside the session.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="The dashboard's; 0 is any.")]
STREAM, PORT = "tcp://127.0.0.1:5556", 8556


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="It is made if need be.")],
    like: Annotated[
        str | None, Option(metavar="NAME", help="A built-in protocol to start from.")
    ] = None,
) -> None:
    """Start a study: write a commented protocol, a trial table and a rig file."""
    from . import studies

    studies.init(folder, like)


@app.command()
def check(
    protocol: Annotated[str, Argument(help="A file or a built-in name.")],
    rig: Rig = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the shuffles.")] = 1,
    every: Annotated[bool, Option("--list", help="A line for each trial.")] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf to draw.")
    ] = None,
    json: Json = False,
) -> None:
    """Check a protocol against a rig, and show its schedule, duration and peak force."""
    from . import studies

    studies.check(protocol, rig or "emulator", seed, every, plot, json)


@app.command()
def run(
    protocol: Annotated[
        str | None, Argument(help="A file or a built-in name; by default demo.")
    ] = None,
    rig: Rig = None,
    participant: Participant = None,
    out: Out = None,
    seed: Seed = None,
    trials: Trials = None,
    rate_hz: Rate = None,
    fast: Fast = False,
    headless: Headless = False,
    stream: Stream = STREAM,
    key: Key = None,
    dashboard: Watched = False,
    port: Port = PORT,
    learner: Learner = None,
    fault: Fault = None,
    lapse: Annotated[
        list[str] | None,
        Option(
            metavar="KIND@TRIAL", help=f"Have the simulated participant do: {', '.join(LAPSES)}."
        ),
    ] = None,
    resume: Annotated[Path | None, Option(metavar="FILE", help="Go on with this session.")] = None,
    json: Json = False,
) -> None:
    """Run a session."""
    from .runs import resume_session, run_protocol
    from .sessions import Options

    options = Options.of(locals())
    if resume and lapse:
        raise InputError("--lapse: a resumed session has the lapses that it began with.")
    if resume:
        raise typer.Exit(resume_session(resume, protocol, options))
    raise typer.Exit(run_protocol(protocol or "demo", learner, lapse or [], options))


@app.command()
def replay(
    file: Annotated[Path, Argument(help="A recording, or a table with trial, t_s, x_m and y_m.")],
    verify: Annotated[
        bool,
        Option(
            "--verify", help="Only compute a recording's forces and beliefs again, and compare."
        ),
    ] = False,
    protocol: Annotated[
        str | None,
        Option(metavar="FILE|NAME", help="Take the fields from here. A table's default: 30 N·s/m."),
    ] = None,
    column: Columns = None,
    length_unit: Lengths = LengthUnit.m,
    time_unit: Annotated[TimeUnit, Option(help="Of a table.")] = TimeUnit.s,
    direction_deg: Annotated[
        float | None,
        Option(min=-360, max=360, help="Of a table's reaches; 90 is +y. By default inferred."),
    ] = None,
    from_trial: Annotated[
        int | None, Option(min=1, metavar="N", help="Start with this trial.")
    ] = None,
    speed: Annotated[
        float, Option(min=0.01, max=1000, metavar="X", help="Times as fast as it happened.")
    ] = 1.0,
    rig: Rig = None,
    participant: Participant = None,
    out: Out = None,
    seed: Seed = None,
    trials: Trials = None,
    rate_hz: Rate = None,
    fast: Fast = False,
    headless: Headless = False,
    stream: Stream = STREAM,
    key: Key = None,
    dashboard: Watched = False,
    port: Port = PORT,
    learner: Annotated[str | None, Option(hidden=True)] = None,  # a replay has none
    fault: Fault = None,
    json: Json = False,
) -> None:
    """Play real or recorded reaches through the emulator and the controller."""
    if verify:
        from .recordings import verify_recording

        raise typer.Exit(verify_recording(file, json))
    from ...rt.replay.tracks import Form
    from .replays import Choice, replay_file, their_names
    from .sessions import Options

    options = Options.of(locals())
    form = Form(their_names(column or []), length_unit.value, time_unit.value, direction_deg)
    raise typer.Exit(replay_file(file, Choice(protocol, from_trial, speed, form), options))


@app.command()
def export(
    file: Annotated[Path, Argument(help="A recording.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default a folder beside the recording.")
    ] = None,
    format: Annotated[Format, Option(case_sensitive=False)] = Format.csv,
    json: Json = False,
) -> None:
    """Write a recording's samples and trials as tables."""
    from .recordings import export_recording

    export_recording(file, format.value, out, json)


@app.command()
def dashboard(
    source: Annotated[str, Argument(help="A stream's endpoint, or a recording.")] = STREAM,
    host: Annotated[
        str, Option(help="On any address but loopback, viewers need a token.")
    ] = "127.0.0.1",
    port: Port = PORT,
    key: Key = None,
    tls: Annotated[Path | None, Option(metavar="PEM", help="A certificate and its key.")] = None,
    json: Json = False,
) -> None:
    """Serve a page on which to watch sessions, or to step through a recording."""
    from . import watching

    watching.dashboard(source, host, port, key, tls, json)


@app.command()
def keys(folder: Annotated[Path, Argument(metavar="DIR")] = Path("keys")) -> None:
    """Make the keys for a stream that other machines may read."""
    from . import watching

    watching.keys(folder)


@app.command()
def emulate(
    rig: Rig = None,
    stream: Annotated[
        str, Option(metavar="ENDPOINT", help="The session that it watches.")
    ] = STREAM,
    learner: Annotated[Reacher, Option(case_sensitive=False)] = Reacher.bayesian,
    seed: Seed = None,
    fault: Fault = None,
    json: Json = False,
) -> None:
    """Run the emulator alone, and print its ports."""
    from . import rigs

    rigs.emulate(rig or "emulator", stream, learner.value, seed, fault, json)


@app.command()
def calibrate(rig: Annotated[str, Option(metavar="FILE", help="Your rig file.")]) -> None:
    """Measure a real rig, step by step, and save the result beside its file."""
    from . import rigs

    rigs.calibrate(rig)


@app.command()
def doctor(
    rig: Rig = None,
    rate_hz: Rate = None,
    seconds: Annotated[float, Option(min=0.1, max=3600, help="How long to tick for.")] = 5.0,
    json: Json = False,
) -> None:
    """Test this PC's timing and the devices' round trip, with the motors off."""
    from . import rigs

    rigs.doctor(rig or "emulator", rate_hz, seconds, json)
