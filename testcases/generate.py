"""Writes the binary seeds in this folder. Run it as `python3 testcases/generate.py`."""

import struct
import subprocess
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent


def rows(side: int) -> list[bytes]:
    """The rows of a square RGB pattern."""
    return [
        bytes(
            (x * 37 + y * y * 11 + x * y * shade) % 256 for x in range(side) for shade in (1, 2, 5)
        )
        for y in range(side)
    ]


def png(side: int) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    # The rows take turns with the five filters.
    lines = b"".join(bytes([y % 5]) + row for y, row in enumerate(rows(side)))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def bmp(side: int) -> bytes:
    """`side` is a multiple of 4, so that rows need no padding."""
    pixels = b"".join(rows(side))
    info = struct.pack("<IiiHHIIiiII", 40, side, side, 1, 24, 0, len(pixels), 0, 0, 0, 0)
    return b"BM" + struct.pack("<IHHI", 54 + len(pixels), 0, 0, 54) + info + pixels


def ppm(side: int) -> bytes:
    return f"P6\n{side} {side}\n255\n".encode() + b"".join(rows(side))


if __name__ == "__main__":
    subprocess.run(["as", "asm/small.s", "-o", "elf/small.o"], cwd=HERE, check=True)
    for image in (png, bmp, ppm):
        (HERE / f"images/small.{image.__name__}").write_bytes(image(8))
