"""Turns a dict or a job file, with its overrides, into the text that quarry's own reader takes."""

import json
import os
import re
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quarry.errors import BadInput, located
from quarry.v1.jobs_pb2 import JobText
from quarry.values import PathLike, plain

JobSource = Mapping[str, Any] | PathLike

# The reader refuses far less than this, so a gauge file that is named by mistake need not be read to its end.
_MOST_BYTES = 16 << 20


def job_text(source: JobSource, overrides: Mapping[str, Any] | None = None) -> JobText:
    if not isinstance(overrides, Mapping | None):
        raise BadInput('overrides must be a dict, such as {"generate.beta": 6.1}')
    assignments = [f"{key}={_inline(value, key)}" for key, value in plain(overrides or {}).items()]
    if isinstance(source, Mapping):
        return JobText(toml="\n".join(_pairs(plain(source), "")).encode(), overrides=assignments)
    with located(source), Path(source).open("rb") as file:
        return JobText(file=os.fsencode(source), toml=file.read(_MOST_BYTES), overrides=assignments)


def _pairs(table: dict[str, Any], prefix: str) -> list[str]:
    return [f"{_inline(name, prefix + name)} = {_inline(value, prefix + name)}" for name, value in table.items()]


def _inline(value: Any, key: str) -> str:
    """The value as TOML on one line, which is also what --set takes."""
    match value:
        case dict():
            return "{" + ", ".join(_pairs(value, key + ".")) + "}"
        case list():
            return "[" + ", ".join(_inline(element, f"{key}.{index}") for index, element in enumerate(value)) + "]"
        case float():
            return repr(value)
        case int() if -(2**63) <= value < 2**63:
            return json.dumps(value)
        case str() if not re.search("[\ud800-\udfff]", value):
            # Unlike JSON, TOML needs DEL escaped.
            return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    raise BadInput(f"{key} cannot be {reprlib.repr(value)}, as a job file could not hold that")
