"""`dashboard` and `keys`."""

import asyncio
import json
import sys
from pathlib import Path

import zmq

from ...config.errors import InputError
from ...devices.scheduling import give_way
from ...rt.stream.keys import load_keys, make_keys
from ...rt.stream.sockets import is_local


def dashboard(
    source: str, host: str, port: int, key_file: Path | None, tls: Path | None, as_json: bool
) -> None:
    from ..dashboard.access import Access
    from ..dashboard.live import Live
    from ..dashboard.recorded import Recorded

    feed: Live | Recorded
    if "://" not in source:
        from ...rt.recording.parts import open_parts

        feed = Recorded(open_parts(Path(source)))
    elif not (key_file or is_local(source)):
        raise InputError(
            f"{source}: a stream from another machine is encrypted. Add --key viewer.key."
        )
    else:
        try:
            feed = Live(source, load_keys(key_file) if key_file else None)
        except zmq.ZMQError as error:
            raise InputError(f"{source}: is no endpoint, such as tcp://127.0.0.1:5556.") from error
    access = Access.open(host, port, tls)
    from ..dashboard.server import serve

    print(json.dumps({"url": access.url}) if as_json else access.url)
    if access.token and not tls:
        print(
            "Without --tls, the page and its token cross the network unencrypted.", file=sys.stderr
        )
    give_way()
    asyncio.run(serve(access, feed, asyncio.Event().wait()))


def keys(folder: Path) -> None:
    session, viewer = make_keys(folder)
    print(
        f"{session}  stays on the lab PC:  reachloop run --stream tcp://0.0.0.0:5556 --key …\n"
        f"{viewer}   goes to the viewers:  reachloop dashboard tcp://LAB_PC:5556 --key …"
    )
