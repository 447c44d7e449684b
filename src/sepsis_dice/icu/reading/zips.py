"""A zip's members as streams that are read once, front to back.

`zipfile` lacks Deflate64, and must seek, which in a zip inside a zip means unpacking it anew.
The layout is that of PKWARE's APPNOTE, section 4.3.
"""

import io
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any
from zipfile import BadZipFile, ZipInfo

import inflate64
from isal import isal_zlib

_SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW = 1, 8  # flags
_STORED, _DEFLATE, _DEFLATE64 = 0, 8, 9
_IN_ZIP64_FIELD = 0xFFFFFFFF
_LONGEST_DESCRIPTOR = 24
_CHUNK_BYTES = 1 << 16


@dataclass(frozen=True)
class _Entry:
    name: str
    flags: int
    method: int
    crc: int | None  # this and `packed` are None if they follow the data
    packed: int | None


class _Chunks(io.RawIOBase):
    """An iterator of bytes as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(filter(None, self._chunks), b""))
        size = min(len(target), len(self._rest))
        target[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def as_file(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(chunks))


def listed_member(archive: IO[bytes], info: ZipInfo) -> IO[bytes]:
    """The member that the central directory lists as `info`. `archive` must be seekable."""
    archive.seek(info.header_offset)
    _read_entry(archive)
    entry = _Entry(info.filename, info.flag_bits, info.compress_type, info.CRC, info.compress_size)
    return as_file(_unpacked(archive, entry, []))


def first_member(archive: IO[bytes], wanted: Callable[[str], bool]) -> tuple[str, IO[bytes]] | None:
    """The name and bytes of the first wanted member, found without seeking."""
    while entry := _read_entry(archive):
        read_past: list[bytes] = []
        content = _unpacked(archive, entry, read_past)
        if wanted(entry.name):
            return entry.name, as_file(content)
        for _ in content:
            pass
        if read_past:
            archive = as_file(_resumed(read_past[0], archive))
    return None


def _resumed(start: bytes, archive: IO[bytes]) -> Iterator[bytes]:
    yield start
    yield from iter(lambda: archive.read(_CHUNK_BYTES), b"")


def _read_entry(archive: IO[bytes]) -> _Entry | None:
    """None where the members end and the central directory begins."""
    header = archive.read(_LOCAL_HEADER.size)
    if header.startswith((b"PK\x01\x02", b"PK\x05\x06")):
        return None
    if len(header) < _LOCAL_HEADER.size or not header.startswith(_SIGNATURE):
        raise BadZipFile
    _, flags, method, crc, packed, _, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    name, extra = archive.read(name_size).decode(errors="replace"), archive.read(extra_size)
    if flags & _SIZES_FOLLOW:
        return _Entry(name, flags, method, None, None)
    while packed == _IN_ZIP64_FIELD and extra:
        if extra.startswith(b"\x01\x00"):
            packed = int.from_bytes(extra[12:20], "little")
        extra = extra[4 + int.from_bytes(extra[2:4], "little") :]
    return _Entry(name, flags, method, crc, packed)


def _unpacked(archive: IO[bytes], entry: _Entry, read_past: list[bytes]) -> Iterator[bytes]:
    """A member's bytes, checked at their end. What was read of later members joins `read_past`."""
    unpack, ended = _unpacker(entry)
    crc, left, last = 0, entry.packed, [b"", b""]
    while not (ended() if left is None else left == 0):
        chunk = archive.read(_CHUNK_BYTES if left is None else min(left, _CHUNK_BYTES))
        if not chunk:
            raise EOFError
        left, last = left and left - len(chunk), [last[1], chunk]
        content = unpack(chunk)
        crc = isal_zlib.crc32(content, crc)
        yield content
    if entry.crc is None:
        # inflate64 does not say where its stream ended, but the checksum comes right after it.
        tail = b"".join(last) + archive.read(_LONGEST_DESCRIPTOR + len(_SIGNATURE))
        found = tail.find(b"PK\x07\x08" + crc.to_bytes(4, "little"))
        if found < 0:
            raise BadZipFile
        after = tail[found + 16 :]
        read_past.append(after if after.startswith((_SIGNATURE, b"PK\x01\x02")) else after[8:])
    elif crc != entry.crc:
        raise BadZipFile


def _unpacker(entry: _Entry) -> tuple[Callable[[bytes], bytes], Callable[[], bool]]:
    """A function that unpacks a chunk, and one that tells whether the stream has ended."""
    if entry.flags & _ENCRYPTED:
        raise NotImplementedError("it is encrypted")
    if entry.method == _DEFLATE:
        plain = isal_zlib.decompressobj(-15)
        return plain.decompress, lambda: plain.eof
    if entry.method == _DEFLATE64:
        enhanced, buffer = inflate64.Inflater(), bytearray(_CHUNK_BYTES)

        def inflate(chunk: bytes) -> bytes:
            # inflate64 1.0.4 never releases what it is given, so it is given one buffer throughout.
            buffer[: len(chunk)] = chunk
            try:
                return enhanced.inflate(buffer if len(chunk) == len(buffer) else chunk)
            except ValueError:
                raise BadZipFile from None

        return inflate, lambda: enhanced.eof
    if entry.method == _STORED and entry.packed is not None:
        return bytes, lambda: False
    raise NotImplementedError(f"its compression (method {entry.method}) is not supported")
