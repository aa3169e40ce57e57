"""Tells and opens HDF5 files."""

from pathlib import Path
from typing import IO

import h5py

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def is_hdf5(start: bytes) -> bool:
    """A user block may come first, whose length is a power of two from 512."""
    return any(start.startswith(_SIGNATURE, at) for at in (0, *(512 << n for n in range(7))))


def open_hdf5(file: Path | IO[bytes]) -> h5py.File:
    # Locking fails on some shared mounts. It is tried first, as a file that the caller has open must be opened alike.
    try:
        return h5py.File(file)
    except OSError:
        return h5py.File(file, locking=False)
