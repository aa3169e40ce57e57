"""Reads the links of an ILDG file, such as a stored configuration."""

import hashlib
import math
import zlib
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from quarry.errors import BadInput, located
from quarry.formats.lime import Lime, scan_lime
from quarry.values import PathLike

Links = NDArray[np.complex128]


def read_configuration(path: PathLike) -> Links:
    """The links of an ILDG file as [t, z, y, x, direction, row, column], with directions x, y, z, t.

    The file's SciDAC checksum is verified, if it has one.
    """
    with located(path), Path(path).open("rb") as file:
        return read_links(file)


def read_links(file: IO[bytes]) -> Links:
    lime = scan_lime(file)
    lattice, group, bits = lime.lattice(), lime.group(), lime.find("ildg-format", "precision")
    advice = '"quarry convert" writes a file that can be read here'
    if len(lattice) != 4 or not group or bits not in ("32", "64"):
        raise BadInput(f"no record ildg-format gives the lattice, group and precision; {advice}")
    colours = int(group[-2])
    shape = (*lattice[::-1], 4, colours, colours)
    number = np.dtype(">c8" if bits == "32" else ">c16")
    if lime.links_size != math.prod(shape) * number.itemsize:
        raise BadInput(f"{lime.links_size} bytes are not all rows of {group} links on {lattice}; {advice}")
    file.seek(lime.links_offset)
    stored = np.frombuffer(file.read(lime.links_size), number)
    if "scidac-checksum" in lime.texts:
        _verify(lime, stored.reshape(math.prod(lattice), -1))
    return stored.reshape(shape).astype(np.complex128)


def digest_of(links: Links) -> str:
    digest = hashlib.sha256()
    for time_slice in links:
        digest.update(time_slice.astype(">c16").tobytes())
    return digest.hexdigest()


def _verify(lime: Lime, sites: NDArray[np.generic]) -> None:
    """Each sum is the XOR of the sites' CRC-32, rotated left by the site's number modulo 29 or 31."""
    crcs = np.fromiter(map(zlib.crc32, sites), np.uint64)
    for tag, period in ("suma", 29), ("sumb", 31):
        shifted = int(np.bitwise_xor.reduce(crcs << np.arange(len(crcs), dtype=np.uint64) % period))
        found = f"{(shifted ^ shifted >> 32) & 0xFFFFFFFF:08x}"
        stated = (lime.find("scidac-checksum", tag) or "").lower().removeprefix("0x").zfill(8)
        if found != stated:
            raise BadInput(f"wrong checksum: the file states {stated}, but its links give {found}; it is corrupt")
