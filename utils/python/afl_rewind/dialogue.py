"""Inputs as messages on a socket, and what both sides say."""

import os
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import BinaryIO

SOCKET_VARIABLE = "AFL_PROFILE_SOCKET"
DELIMITER_VARIABLE = "AFL_PROFILE_DELIMITER"
_DEFAULT_DELIMITER = "-=^..^=-"

_HEADER = struct.Struct("=IIQ")  # struct peer_remark of include/socket_input.h.
_LINE_BYTES = 1 << 10


@dataclass(frozen=True)
class Remark:
    is_from_target: bool
    data: bytes | None  # None when that side closes the connection.

    def lines(self) -> Iterator[str]:
        """Each message begins with an arrow. Only printable ASCII stays as it is."""
        lead = "<- " if self.is_from_target else "-> "
        if not self.data:
            yield lead + ("(closes)" if self.data is None else "(empty)")
            return
        start = 0
        while start < len(self.data):
            end = self.data.find(b"\n", start, start + _LINE_BYTES) + 1 or start + _LINE_BYTES
            text = self.data[start:end].decode("latin-1").encode("unicode_escape").decode()
            yield lead + text
            lead, start = "   ", end


def messages(data: bytes, environment: Mapping[str, str]) -> list[bytes]:
    return data.split(os.fsencode(environment.get(DELIMITER_VARIABLE) or _DEFAULT_DELIMITER))


def read_remarks(file: BinaryIO) -> Iterator[Remark]:
    """A run that was killed may have left its last remark unfinished."""
    while len(header := file.read(_HEADER.size)) == _HEADER.size:
        is_from_target, is_end, size = _HEADER.unpack(header)
        yield Remark(bool(is_from_target), None if is_end else file.read(size))
