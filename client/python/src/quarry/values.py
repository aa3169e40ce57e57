"""The plain Python values of which a job's table consists."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

PathLike = str | os.PathLike[str]
Table = dict[str, Any]


def plain(value: Any) -> Any:
    """A deep copy, with numpy's numbers and arrays, tuples, ranges and paths turned into TOML's types."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(element) for key, element in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(element) for element in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
