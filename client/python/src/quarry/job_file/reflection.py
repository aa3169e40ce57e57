"""Turns a table into the Job message and back, by reflection. The coordinator checks bounds and fills in defaults."""

import json
import math
import re
import reprlib
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from quarry.errors import BadInput, unknown
from quarry.job_file.toml import Table
from quarry.v1 import job_pb2, rule_pb2


def normalised(name: str) -> str:
    return name.lower().replace("-", "_")


def to_message(table: Table) -> job_pb2.Job:
    job = job_pb2.Job()
    _read_table(table, job, "")
    return job


def to_table(message: Any) -> Table:
    table: Table = {}
    for field, value in message.ListFields():
        if field.containing_oneof:
            table |= {field.containing_oneof.name: field.name, **to_table(value)}
        elif field.is_repeated:
            table[field.name] = [_written(element, field) for element in value]
        else:
            table[field.name] = _written(value, field)
    return table


def _written(value: Any, field: Any) -> Any:
    if field.message_type:
        table = to_table(value)
        return table[field.message_type.fields[0].name] if _is_list(field.message_type) else table
    if field.enum_type:
        choice = next(name for name, number in _choices(field.enum_type).items() if number == value)
        return int(choice) if choice.isdigit() else choice
    return "auto" if _rule(field).may_be_auto and value == 0 else value


def _rule(field: Any) -> Any:
    return field.GetOptions().Extensions[rule_pb2.rule]


def _is_list(message_type: Any) -> bool:
    return bool(message_type.GetOptions().Extensions[rule_pb2.is_list])


def _choices(enum: Any) -> dict[str, int]:
    # The prefix has an underscore for each capital of the type's name.
    prefix = len(enum.name) + sum(map(str.isupper, enum.name))
    return {normalised(value.name[prefix:]): value.number for value in enum.values}


def _subkey(key: str, name: object) -> str:
    return f"{key}.{name}" if key else str(name)


def _refusal(value: Any, key: str, demand: str) -> BadInput:
    shown = json.dumps(value[:60], ensure_ascii=False) if isinstance(value, str) else reprlib.repr(value)
    return BadInput(f"{key} must be {demand}, not {shown}")


def _read_table(table: Any, message: Any, key: str) -> None:
    if not isinstance(table, dict):
        raise _refusal(table, key, "a table")
    message.SetInParent()
    entries = dict(table)
    owners = [message]
    where = f"[{key}]" if key else "the job's top level"
    for kinds in message.DESCRIPTOR.oneofs:
        names = [field.name for field in kinds.fields]
        at = _subkey(key, kinds.name)
        if kinds.name not in entries:
            raise BadInput(f'{at} is missing; add one, such as {kinds.name} = "{names[0]}"')
        kind = _as_choice(entries.pop(kinds.name), names, at)
        owners.append(getattr(message, kind))
        owners[-1].SetInParent()
        where = f"{key}, a step of kind {kind}"
    fields = {
        field.name: (owner, field)
        for owner in owners
        for field in owner.DESCRIPTOR.fields
        if not field.containing_oneof
    }
    for name, value in entries.items():
        if name not in fields:
            raise unknown("key", name, fields, where)
        _read_field(value, *fields[name], _subkey(key, name))


def _read_field(value: Any, message: Any, field: Any, key: str) -> None:
    if field.is_repeated:
        _read_list(value, getattr(message, field.name), field, key)
    elif field.message_type:
        _read_message(value, getattr(message, field.name), key)
    else:
        setattr(message, field.name, _as_scalar(value, field, key))


def _by_place(tables: Table, field: Any, key: str) -> list[Any]:
    for name in tables:
        if not re.fullmatch("[0-9]{1,2}", str(name)):
            raise BadInput(f"{_subkey(key, name)} needs a place from 0, as in {field.name}.0.{name}")
    places = {int(name): table for name, table in tables.items()}
    return [places.get(place, {}) for place in range(max(places, default=-1) + 1)]


def _read_list(values: Any, target: Any, field: Any, key: str) -> None:
    of_tables = field.message_type and not _is_list(field.message_type)
    if isinstance(values, dict) and _rule(field).may_be_by_place:
        values = _by_place(values, field, key)
    if not isinstance(values, list):
        if not _rule(field).may_be_bare:
            raise _refusal(values, key, f"a list, written [[{key}]]" if of_tables else "a list in [ ]")
        values = [values]
    # The message could not tell it from a list that is left out, which may have a default.
    if not values and not of_tables:
        raise BadInput(f"{key} must not be an empty list")
    for index, value in enumerate(values):
        if field.message_type:
            _read_message(value, target.add(), _subkey(key, index))
        else:
            target.append(_as_scalar(value, field, _subkey(key, index)))


def _read_message(value: Any, message: Any, key: str) -> None:
    if _is_list(message.DESCRIPTOR):
        _read_field(value, message, message.DESCRIPTOR.fields[0], key)
    else:
        _read_table(value, message, key)


def _as_scalar(value: Any, field: Any, key: str) -> Any:
    match field.cpp_type:
        case FieldDescriptor.CPPTYPE_INT32 if _rule(field).may_be_auto:
            return _as_count_or_auto(value, key)
        case FieldDescriptor.CPPTYPE_INT32:
            return _as_integer(value, 32, key)
        case FieldDescriptor.CPPTYPE_INT64:
            return _as_integer(value, 64, key)
        case FieldDescriptor.CPPTYPE_DOUBLE:
            return _as_real(value, key)
        case FieldDescriptor.CPPTYPE_BOOL:
            return _exactly(value, bool, key, "true or false")
        case FieldDescriptor.CPPTYPE_STRING:
            return _exactly(value, str, key, "text in quotes")
        case FieldDescriptor.CPPTYPE_ENUM:
            choices = _choices(field.enum_type)
            return choices[_as_choice(value, list(choices), key)]
    raise NotImplementedError(f"a job key cannot have the type of {field.full_name}")


def _exactly(value: Any, kind: type, key: str, demand: str) -> Any:
    # Python counts a bool as an int.
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise _refusal(value, key, demand)
    return value


def _as_real(value: Any, key: str) -> float:
    real: float = _as_integer(value, 64, key) if type(value) is int else _exactly(value, float, key, "a number")
    if not math.isfinite(real):
        raise _refusal(value, key, "a finite number")
    return float(real)


def _as_integer(value: Any, bits: int, key: str) -> int:
    # 1e5 serves too, as long as a double holds every integer exactly.
    is_whole = isinstance(value, float) and abs(value) < 2**53 and value.is_integer()
    integer: int = int(value) if is_whole else _exactly(value, int, key, "an integer")
    if not -(1 << bits - 1) <= integer < 1 << bits - 1:
        raise _refusal(value, key, f"an integer that fits in {bits} bits")
    return integer


def _as_count_or_auto(value: Any, key: str) -> int:
    if isinstance(value, str) and normalised(value) == "auto":
        return 0
    if isinstance(value, str) or _as_integer(value, 32, key) < 1:
        raise _refusal(value, key, 'an integer above 0, or "auto"')
    return int(value)


def _as_choice(value: Any, choices: list[str], key: str) -> str:
    typed = str(value) if type(value) is int else _exactly(value, str, key, "a word in quotes")
    if normalised(typed) not in choices:
        raise unknown("choice", typed, choices, key)
    return normalised(typed)
