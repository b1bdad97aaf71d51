"""Undoes what a table of pandas or `datasets` does to the rows of a JSON Lines file.

- Every row gets every column, so a key that was left out comes back as null.
- A column with such a gap holds floats, so 3 comes back as 3.0, and true as 1.0.
- A column of times, or of texts that are all digits, comes back as numbers.
"""

from datetime import UTC, datetime
from functools import cache
from typing import TypeGuard

import msgspec
from msgspec import Meta
from msgspec import inspect as types

_AS_TEXT = "as_text"
_MILLISECONDS = range(10**11, 10**14)
"""Since 1970, from 1973 on. A count of seconds or of microseconds lies outside, and is not guessed at."""


def _time(number: int) -> str | int:
    if number not in _MILLISECONDS:
        return number
    return datetime.fromtimestamp(number // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


MAY_BE_A_TIME = Meta(extra={_AS_TEXT: _time})
MAY_BE_DIGITS = Meta(extra={_AS_TEXT: str})

_type_info = cache(types.type_info)


def restored(line: bytes, record: type) -> bytes:
    """The row as it was before the table. Any other fault is left in it, for the decoder to name."""
    return msgspec.json.encode(_restored(msgspec.json.decode(line), _type_info(record)))


def _restored(value: object, kind: types.Type) -> object:
    match kind, value:
        case types.Metadata(extra=dict(extra)), _ if _AS_TEXT in extra and _is_whole(value):
            return extra[_AS_TEXT](int(value))
        case types.Metadata(type=inner), _:
            return _restored(value, inner)
        case types.UnionType(types=members), _:
            others = [member for member in members if not isinstance(member, types.NoneType)]
            return _restored(value, others[0]) if len(others) == 1 else value
        case types.StructType() as struct, dict(row):
            return _restored_row(row, struct)
        case types.CollectionType(item_type=item), list(items):
            return [_restored(each, item) for each in items]
        case types.IntType(), float(number) if number.is_integer():
            return int(number)
        case types.BoolType(), float(number) if number in (0, 1):
            return bool(number)
    return value


def _restored_row(row: dict[str, object], struct: types.StructType) -> dict[str, object]:
    kinds = {field.encode_name: field.type for field in struct.fields}
    required = {field.encode_name for field in struct.fields if field.required}
    return {
        key: _restored(value, kinds[key]) if key in kinds else value
        for key, value in row.items()
        if value is not None or key in required or (key in kinds and _takes_null(kinds[key]))
    }


def _takes_null(kind: types.Type) -> bool:
    if isinstance(kind, types.Metadata):
        return _takes_null(kind.type)
    if isinstance(kind, types.UnionType):
        return kind.includes_none
    return isinstance(kind, types.NoneType | types.AnyType | types.RawType)


def _is_whole(value: object) -> TypeGuard[float]:
    return type(value) is int or (isinstance(value, float) and value.is_integer())
