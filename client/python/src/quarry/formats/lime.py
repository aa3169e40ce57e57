"""The records of a LIME file that holds one field."""

import io
import re
import struct
from dataclasses import dataclass
from typing import IO

from quarry.errors import BadInput

MAGIC = bytes.fromhex("456789ab")

_HEADER = struct.Struct(">4s4xQ128s")
_BINARY = ("ildg-binary-data", "scidac-binary-data")
_TEXTS = (
    "ildg-format",
    "scidac-private-file-xml",
    "scidac-private-record-xml",
    "grid-format",
    "scidac-checksum",
)


@dataclass(frozen=True)
class Lime:
    texts: dict[str, str]
    links_offset: int
    links_size: int

    def find(self, record: str, tag: str) -> str | None:
        # Real files hold ill-formed XML, so it is scanned and not parsed.
        match = re.search(f"<{tag}>(.*?)</{tag}>", self.texts.get(record, ""), re.DOTALL)
        return match[1].strip() if match else None

    def lattice(self) -> list[int]:
        """Empty if the file does not say."""
        text = (
            " ".join(self.find("ildg-format", f"l{axis}") or "" for axis in "xyzt").strip()
            or self.find("scidac-private-file-xml", "dims")
            or self.find("grid-format", "dimension")
        )
        return [int(extent) for extent in re.findall("[0-9]+", text or "")]

    def group(self) -> str | None:
        if field := re.fullmatch("(s?u)([0-9])gauge", self.find("ildg-format", "field") or ""):
            return f"{field[1].upper()}({field[2]})"
        colours = self.find("scidac-private-record-xml", "colors")
        return colours and _group_with_colours(colours)


def _group_with_colours(colours: object) -> str:
    return "U(1)" if str(colours) == "1" else f"SU({colours})"


def scan_lime(file: IO[bytes]) -> Lime:
    end = file.seek(0, io.SEEK_END)
    texts = {}
    links = None
    offset = 0
    while offset + _HEADER.size <= end:
        file.seek(offset)
        magic, size, padded_type = _HEADER.unpack(file.read(_HEADER.size))
        if magic != MAGIC:
            raise BadInput(f"no LIME record begins at byte {offset}; the file is corrupt, or not ILDG")
        record = padded_type.partition(b"\0")[0].decode("latin-1")
        offset += _HEADER.size
        if size > end - offset:
            raise BadInput(f"truncated: the record {record} should have {size} bytes, but has {end - offset}")
        if record in _BINARY:
            if links:
                raise BadInput("the file holds several fields, and does not say which is meant")
            links = offset, size
        elif record in _TEXTS and (record == "scidac-checksum") == bool(links):
            texts[record] = file.read(size).decode("latin-1")
        offset += size + -size % 8
    if not links:
        raise BadInput("no ildg-binary-data or scidac-binary-data record; the file is truncated or holds no links")
    return Lime(texts, *links)
