"""The session's publisher, and the subscriber that its own processes use."""

import ipaddress
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import zmq

from ...config.errors import InputError
from .keys import Keys
from .messages import Message, pack, unpack

BACKLOG_MESSAGES = 10_000  # for each subscriber; a slower one loses messages, and holds up nobody
MAX_SUBSCRIPTION_BYTES = 1024  # which CURVE's handshake must fit as well
MAX_SUBSCRIPTIONS_A_TURN = 100
LINGER_MS = 500
HEARTBEAT_MS = 1000, 10_000  # how often, and for how long, before a silent machine is dialled anew
SUBSCRIBE = b"\x01"
Socket = zmq.Socket[Any]


class Publisher:
    """It hears who subscribes, which is all that it ever takes from the network."""

    def __init__(self, endpoint: str | None, keys: Keys | None = None) -> None:
        """With no endpoint it serves only our own processes. Those need no key."""
        if endpoint is not None:
            _require_safe_and_free(endpoint, keys)
        endpoint = endpoint or "inproc://private"
        self.context: zmq.Context[Socket] = zmq.Context()
        self._socket = self.context.socket(zmq.XPUB)
        self._socket.sndhwm, self._socket.maxmsgsize = BACKLOG_MESSAGES, MAX_SUBSCRIPTION_BYTES
        self._socket.xpub_verbose = True
        self.prefixes: set[bytes] = set()
        self._doorkeeper = _encrypt(self._socket, keys) if keys else None
        try:
            self._socket.bind(endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise _refusal(endpoint, zmq.strerror(error.errno or 0)) from error
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def bind_also(self, endpoint: str) -> None:
        self._socket.curve_server = False  # each endpoint keeps the settings that it was bound with
        self._socket.bind(endpoint)

    def send(self, topic: str, message: Message) -> None:
        if (name := topic.encode()).startswith(tuple(self.prefixes)):
            self._socket.send(name, zmq.SNDMORE)
            self._socket.send(pack(message))

    def newly_subscribed(self) -> list[bytes]:
        new = []
        for _ in range(MAX_SUBSCRIPTIONS_A_TURN):
            if not has_message(self._socket):
                break
            request = self._socket.recv()
            if request.startswith(SUBSCRIBE):
                new.append(request[1:])
                self.prefixes.add(request[1:])
            else:  # ZeroMQ passes this on only when the last subscriber to it has gone
                self.prefixes.discard(request[1:])
        return new

    def close(self) -> None:
        if self._doorkeeper:
            self._doorkeeper.stop()
        self.context.destroy(LINGER_MS)


def subscribe(endpoint: str, topics: Sequence[str], keys: Keys | None = None) -> Socket:
    """In the process's own context. Collecting a private one with an open socket can hang."""
    subscriber: Socket = zmq.Context.instance().socket(zmq.SUB)
    subscriber.rcvhwm, subscriber.linger = BACKLOG_MESSAGES, 0
    subscriber.heartbeat_ivl, subscriber.heartbeat_timeout = (
        HEARTBEAT_MS if "tcp:" in endpoint else (0, 0)
    )
    if keys:
        subscriber.curve_serverkey = keys.server_public.encode()
        subscriber.curve_publickey = keys.viewer_public.encode()
        subscriber.curve_secretkey = keys.viewer_secret.encode()
    subscriber.connect(endpoint)
    for topic in topics:
        subscriber.subscribe(topic)
    return subscriber


def has_message(receiver: Socket) -> bool:
    events: Any = receiver.get(zmq.EVENTS)
    return bool(events & int(zmq.POLLIN))


def receive(subscriber: Socket) -> tuple[str, Message]:
    topic = subscriber.recv().decode()
    return topic, unpack(topic, subscriber.recv())


def is_local(endpoint: str) -> bool:
    transport, _, address = endpoint.partition("://")
    host = address.rpartition(":")[0]
    try:
        return transport != "tcp" or host == "localhost" or ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False


def _encrypt(publisher: Socket, keys: Keys) -> Any:
    """Without the authenticator, anybody who knew the public key could listen."""
    from zmq.auth.thread import ThreadAuthenticator

    doorkeeper = ThreadAuthenticator(publisher.context)
    doorkeeper.start()
    doorkeeper.configure_curve_callback(credentials_provider=keys)
    publisher.curve_secretkey = str(keys.server_secret).encode()
    publisher.curve_server = True
    return doorkeeper


def _require_safe_and_free(endpoint: str, keys: Keys | None) -> None:
    transport, _, address = endpoint.partition("://")
    if keys and not keys.server_secret:
        raise InputError("--key: that is the viewers' key. A session needs session.key.")
    if transport == "tcp":
        port = address.rpartition(":")[-1]
        if port != "*" and not (port.isdecimal() and int(port) < 2**16):
            raise _refusal(endpoint, "It needs a port number, up to 65535")
        if not (keys or is_local(endpoint)):
            raise InputError(
                f"--stream {endpoint}: other machines could read that, and it is not encrypted. "
                "Run `reachloop keys` and add --key, or publish on 127.0.0.1."
            )
    elif transport != "ipc":
        raise _refusal(endpoint, "It must start with tcp:// or ipc://")
    elif Path(address).exists() and not _is_abandoned_socket(Path(address)):
        raise _refusal(endpoint, "That path is in use")  # ZeroMQ would delete whatever is there


def _is_abandoned_socket(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return path.is_socket() and probe.connect_ex(str(path)) != 0


def _refusal(endpoint: str, cause: str) -> InputError:
    return InputError(
        f"--stream {endpoint}: cannot publish there. {cause}. "
        "Choose another, such as tcp://127.0.0.1:5557."
    )
