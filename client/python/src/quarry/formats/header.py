"""What a gauge file's header states that a submitted job must have. Workers verify all of the file."""

import re
import struct
from typing import IO

import h5py

from quarry.errors import BadInput
from quarry.formats import lime
from quarry.formats.hdf5 import is_hdf5, open_hdf5
from quarry.formats.provenance import parse_provenance
from quarry.sampling import Provenance

_MILC_MAGIC = 20103
_LONGEST_NERSC_HEADER = 64 << 10


def group_and_lattice(file: IO[bytes]) -> tuple[str | None, list[int]]:
    """None, or an empty list, for what the file does not say."""
    start = file.read(_LONGEST_NERSC_HEADER).ljust(20, b"\0")
    if start.startswith(lime.MAGIC):
        records = lime.scan_lime(file)
        return records.group(), records.lattice()
    if is_hdf5(start):
        return _of_hdf5(file)
    if start.lstrip().startswith(b"BEGIN_HEADER"):
        return _of_nersc(start.partition(b"END_HEADER")[0].decode("latin-1"))
    for order in "<>":
        magic, *lattice = struct.unpack_from(order + "5i", start)
        if magic == _MILC_MAGIC:
            return "SU(3)", lattice
    # Nothing but its extents marks a file of openQCD.
    time, *space = struct.unpack_from("<4i", start)
    if all(2 <= extent <= 4096 and extent % 2 == 0 for extent in (time, *space)):
        return "SU(3)", [*space, time]
    raise BadInput("not a gauge file in a known format: MILC, NERSC, ILDG, SciDAC, HDF5 or openQCD")


def provenance_in(file: IO[bytes]) -> Provenance:
    """Empty for a file from another program."""
    file.seek(0)
    start = file.read(_LONGEST_NERSC_HEADER)
    if start.startswith(lime.MAGIC):
        return parse_provenance(lime.scan_lime(file).find("scidac-record-xml", "quarry") or "")
    if is_hdf5(start):
        with open_hdf5(file) as root:
            return parse_provenance(bytes(root["links"].attrs.get("quarry_provenance", b"")).decode("latin-1"))
    return parse_provenance(start.partition(b"END_HEADER")[0].decode("latin-1"), "QUARRY_")


def _of_nersc(header: str) -> tuple[str, list[int]]:
    extents = dict(re.findall(r"^\s*DIMENSION_([1-4])\s*=\s*([0-9]+)", header, re.MULTILINE))
    colours = re.search(r"^\s*DATATYPE\s*=\s*4D_SU([0-9])_GAUGE", header, re.MULTILINE)
    if len(extents) < 4 or not colours:
        raise BadInput("a NERSC header needs DIMENSION_1 to DIMENSION_4, and a DATATYPE like 4D_SU3_GAUGE")
    return f"SU({colours[1]})", [int(extents[axis]) for axis in "1234"]


def _of_hdf5(file: IO[bytes]) -> tuple[str, list[int]]:
    with open_hdf5(file) as root:
        links = root.get("links")
        if not isinstance(links, h5py.Dataset) or links.ndim != 7:
            raise BadInput("no dataset /links of the shape [nt, nz, ny, nx, 4, N, N]")
        group = links.attrs.get("group", lime.group_with_colours(links.shape[-1]))
        return group.decode() if isinstance(group, bytes) else group, list(links.shape[3::-1])
