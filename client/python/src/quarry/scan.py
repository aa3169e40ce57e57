"""The results of a scan."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quarry.errors import BadInput, located, unknown
from quarry.results import Results
from quarry.values import Table, plain


@dataclass(frozen=True, eq=False)
class Scan:
    """A sequence of Results, one for each row."""

    sets: list[Table]
    """The keys that each row sets, such as {"generate.beta": 5.7}."""
    rows: list[Results]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Results]:
        return iter(self.rows)

    def __getitem__(self, row: int) -> Results:
        return self.rows[row]

    def values(self, key: str) -> NDArray[Any]:
        """What each row has for a key that the scan sets."""
        return np.array(self._column(key))

    def obs(self, name: str, *element: int, common_mean: bool = True) -> NDArray[Any]:
        """`Results.obs` of each row, with the row as first axis."""
        across = []
        for row, results in enumerate(self.rows):
            with located(f"the row {self.sets[row]}"):
                across.append(results.obs(name, *element, common_mean=common_mean))
        # An Obs has a `shape` of its own, the lengths of its replicas.
        if len({np.asarray(obs).shape for obs in across}) > 1:
            raise BadInput(f"the shape of {name} differs between rows; give the indices of one element")
        return np.array(across)

    def where(self, wanted: Mapping[str, Any]) -> "Scan":
        """The rows with these values, as in `scan.where({"generate.start": "hot"})`."""
        rows = list(range(len(self)))
        for key, value in plain(wanted).items():
            column = self._column(key)
            rows = [row for row in rows if column[row] == value]
        if not rows:
            raise BadInput(f"no row has {dict(wanted)}")
        return Scan([self.sets[row] for row in rows], [self.rows[row] for row in rows])

    def drop_first(self, count: int) -> "Scan":
        """Without the first `count` configurations of each stream of each row."""
        return Scan(self.sets, [results.drop_first(count) for results in self.rows])

    def _column(self, key: str) -> list[Any]:
        known = dict.fromkeys(name for keys in self.sets for name in keys)
        if key not in known:
            raise unknown("key", key, known, "the scan")
        # A row that leaves the key alone has its job's value.
        return [
            keys[key] if key in keys else _value_of(row.job, key)
            for keys, row in zip(self.sets, self.rows, strict=True)
        ]


def _value_of(node: Any, key: str) -> Any:
    """Looks up a key such as step.invert.tolerance in a job with its defaults. Gives None if the job lacks it."""
    if not key:
        return node
    if isinstance(node, list):
        named = {element["name"]: element for element in node if isinstance(element, dict) and "name" in element}
        node = {str(index): element for index, element in enumerate(node)} | named
    # A step's name may hold dots, so the longest match wins.
    names = [name for name in node if f"{key}.".startswith(f"{name}.")] if isinstance(node, dict) else []
    if not names:
        return None
    name = max(names, key=len)
    return _value_of(node[name], key[len(name) + 1 :])
