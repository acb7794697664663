"""Playing an input to a real, running program, through a real socket."""

import argparse
import errno
import select
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from afl_rewind.command import CommandError
from afl_rewind.dialogue import Remark

# A real program does not say when it waits, so a silence this long stands for that.
_QUIET_SECONDS = 0.2
_LONGEST_TURN_SECONDS = 10
_LARGEST_DATAGRAM = 65487  # As in a run.
_TYPES = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}
_LOCAL_TYPES = (socket.SOCK_STREAM, socket.SOCK_SEQPACKET, socket.SOCK_DGRAM)


@dataclass(frozen=True)
class Address:
    text: str
    kind: str
    place: str  # A host or a path.
    port: int = 0


def address(text: str) -> Address:
    """An argparse type."""
    kind, _, rest = text.partition(":")
    if kind == "unix" and rest:
        return Address(text, kind, "\0" + rest[1:] if rest[0] == "@" else rest)
    host, _, port = rest.rpartition(":")
    if kind not in _TYPES or not host or not port.isdecimal() or not 0 < int(port) < 1 << 16:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not tcp:HOST:PORT, udp:HOST:PORT or unix:PATH"
        )
    return Address(text, kind, host.strip("[]"), int(port))


def _connect_local(path: str) -> socket.socket:
    """The path does not tell which type of socket lies there."""
    for kind in _LOCAL_TYPES:
        own = socket.socket(socket.AF_UNIX, kind)
        if kind == socket.SOCK_DGRAM:
            own.bind("")  # So that it can be answered.
        try:
            own.connect(path)
            return own
        except OSError as error:
            own.close()
            if kind == _LOCAL_TYPES[-1] or error.errno not in (
                errno.EPROTOTYPE,
                errno.ECONNREFUSED,
            ):
                raise
    raise AssertionError("the last type returns or raises")


def _connect(to: Address) -> socket.socket:
    if to.kind == "unix":
        return _connect_local(to.place)
    if to.kind == "tcp":
        own = socket.create_connection((to.place, to.port), _LONGEST_TURN_SECONDS)
        own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return own
    family, kind, _, _, place = socket.getaddrinfo(to.place, to.port, type=socket.SOCK_DGRAM)[0]
    own = socket.socket(family, kind, socket.IPPROTO_UDP)
    own.connect(place)
    return own


def _listen(own: socket.socket, show: Callable[[Remark], None]) -> bool:
    """Show replies until the other side is quiet. False once it has closed the connection."""
    deadline = time.monotonic() + _LONGEST_TURN_SECONDS
    while time.monotonic() < deadline and select.select([own], [], [], _QUIET_SECONDS)[0]:
        data = own.recv(1 << 20)
        if not data and own.type != socket.SOCK_DGRAM:
            show(Remark(True, None))
            return False
        show(Remark(True, data))
    return True


def _converse(
    own: socket.socket, messages: Sequence[bytes], show: Callable[[Remark], None]
) -> None:
    is_talking = _listen(own, show)
    for message in messages:
        if own.type == socket.SOCK_STREAM and not message:
            continue
        sent = message[:_LARGEST_DATAGRAM] if own.proto == socket.IPPROTO_UDP else message
        own.sendall(sent)
        show(Remark(False, sent))
        if is_talking:
            is_talking = _listen(own, show)
        else:
            time.sleep(_QUIET_SECONDS)
    if own.type != socket.SOCK_DGRAM and is_talking:
        own.shutdown(socket.SHUT_WR)
        show(Remark(False, None))
        _listen(own, show)


def send(to: Address, messages: Sequence[bytes], show: Callable[[Remark], None]) -> None:
    try:
        own = _connect(to)
    except (OSError, UnicodeError) as error:
        raise CommandError(f"cannot connect to {to.text}: {error}") from None
    with own:
        own.settimeout(_LONGEST_TURN_SECONDS)
        try:
            _converse(own, messages, show)
        except (BrokenPipeError, ConnectionResetError):
            show(Remark(True, None))
        except (ConnectionRefusedError, TimeoutError) as error:
            raise CommandError(f"{to.text} takes no more messages: {error}") from None
