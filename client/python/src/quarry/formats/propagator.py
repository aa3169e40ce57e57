"""Reads the file of an `invert` step with `save = true`."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from quarry.errors import BadInput, located
from quarry.formats.hdf5 import open_hdf5
from quarry.values import PathLike

_FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Propagator:
    values: NDArray[np.complex128]
    """[position, mass, t, z, y, x, source component, component]; a Wilson-type component is N · spin + colour."""
    masses: NDArray[np.float64]
    positions: NDArray[np.int64]
    """The [x, y, z, t] of each source."""


def read_propagator(path: PathLike) -> Propagator:
    """HDF5 verifies the file's checksums as it reads."""
    with located(path), Path(path).open("rb") as file:
        return propagator_in(file)


def propagator_in(file: IO[bytes]) -> Propagator:
    with open_hdf5(file) as root:
        dataset = root.get("propagator")
        if dataset is None:
            raise BadInput("no dataset /propagator")
        if dataset.attrs["format_version"] > _FORMAT_VERSION:
            raise BadInput(f"its format_version is above {_FORMAT_VERSION}; use a newer quarry")
        return Propagator(dataset[...], dataset.attrs["masses"], dataset.attrs["positions"])
