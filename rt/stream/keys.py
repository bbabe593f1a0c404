"""The keys of an encrypted stream. A session has one file, and those who may watch it the other."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import zmq

from ...config.errors import InputError
from ...config.files import read_text, writing_in

FILES = ("session.key", "viewer.key")
MAX_BYTES = 10_000


class Keys(NamedTuple):
    """In ZeroMQ's Z85 text."""

    server_public: str
    viewer_public: str
    viewer_secret: str
    server_secret: str | None = None  # with which one could pose as the session

    def callback(self, domain: str, key: bytes) -> bool:
        """What ZeroMQ's authenticator asks of each subscriber."""
        return key == self.viewer_public.encode()


def make_keys(folder: Path) -> list[Path]:
    server_public, server_secret = zmq.curve_keypair()
    viewer = zmq.curve_keypair()
    keys = Keys(*(key.decode() for key in (server_public, *viewer, server_secret)))
    paths = [folder / name for name in FILES]
    with writing_in(folder):
        if taken := [path for path in paths if path.exists()]:
            raise InputError(f"{taken[0]}: exists already. Choose another folder.")
        for path, own in zip(paths, (keys, keys._replace(server_secret=None)), strict=True):
            with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                json.dump(own._asdict(), file, indent=2)
    return paths


def load_keys(path: Path) -> Keys:
    try:
        keys = Keys(**json.loads(read_text(path, MAX_BYTES)))
        pairs = (keys.viewer_secret, keys.viewer_public), (keys.server_secret, keys.server_public)
        if any(
            len(p) != 40 or (s and zmq.curve_public(s.encode()) != p.encode()) for s, p in pairs
        ):
            raise ValueError(path)
    except (ValueError, TypeError, AttributeError, zmq.ZMQError) as error:
        raise InputError(
            f"--key {path}: is not a key file. `reachloop keys` makes them."
        ) from error
    return keys
