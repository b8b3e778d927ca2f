"""Values to and from records of plain data. A type's own annotations say how, so no type needs code here."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from sclassify_gui.data.arrays import require

Record = dict[str, Any]  # JSON's values, and numpy arrays
Value = TypeVar("Value")


@cache
def _stored_fields(kind: type) -> dict[str, Any]:
    """Return the type of each field of a dataclass or named tuple, except those that are marked as not stored."""
    hints = get_type_hints(kind, include_extras=True)
    if not dataclasses.is_dataclass(kind):
        return hints
    stored = (each for each in dataclasses.fields(kind) if each.init and each.metadata.get("stored", True))
    return {each.name: hints[each.name] for each in stored}


def to_record(value: Any) -> Any:
    """Return the value with every dataclass and named tuple in it turned into a dict of its fields."""
    if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
        kind: type = type(value)
        return {name: to_record(getattr(value, name)) for name in _stored_fields(kind)}
    if isinstance(value, Mapping):
        return {key: to_record(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return list(map(to_record, value))
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value


def from_record(kind: type[Value], record: Any) -> Value:
    """Return the value of this type that `to_record` stored. A type's `check` method, if it has one, may refuse it."""
    return cast(Value, _restored(kind, record))


def _restored(kind: Any, record: Any) -> Any:
    origin = get_origin(kind)
    parts = get_args(kind)
    if origin in (Union, UnionType):
        (present,) = (part for part in parts if part is not NoneType)
        return None if record is None else _restored(present, record)
    if origin is Literal:
        require(record in parts)
        return record
    if origin is Annotated:
        require(isinstance(record, np.ndarray))
        return np.ascontiguousarray(record, parts[1])
    if origin is tuple:
        kinds = parts[:1] * len(record) if parts[-1] is ... else parts
        return tuple(_restored(*pair) for pair in zip(kinds, record, strict=True))
    if origin in (dict, Mapping):
        return {_restored(parts[0], key): _restored(parts[1], each) for key, each in record.items()}
    if kind in (Path, float):
        return kind(record)
    if kind in (str, int, bool, np.ndarray):
        require(isinstance(record, kind))
        return record
    fields = _stored_fields(kind)
    value = kind(**{name: _restored(fields[name], each) for name, each in record.items()})
    if hasattr(value, "check"):
        value.check()
    return value
