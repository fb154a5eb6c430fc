"""What all records share: immutability, ids, JSON and caching by identity."""

import functools
import json
import secrets
from collections.abc import Callable
from typing import Any, TypeVar, cast

import msgspec

Function = TypeVar("Function", bound=Callable[..., Any])


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable value. Its dicts are never changed in place: edits build new records with `replace`."""


def new_id() -> str:
    """Random, so that things which teammates add to their own copies never collide."""
    return secrets.token_hex(6)


def json_bytes(value: object, plain: Callable[[Any], object] | None = None) -> bytes:
    """JSON in which NaN is null. A file name that is not UTF-8 leaves surrogates in a run's name, which become "?"."""
    try:
        return msgspec.json.encode(value, enc_hook=plain)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=plain), ensure_ascii=False)
        return msgspec.json.encode(json.loads(text.encode(errors="replace")))


def cached_by_identity(size: int) -> Callable[[Function], Function]:
    """Remember the last `size` results by the identity of the arguments, which is sound as records never change."""

    def decorate(function: Function) -> Function:
        @functools.lru_cache(maxsize=size)
        def cached(*arguments: _Identity) -> Any:
            return function(*(argument.value for argument in arguments))

        return cast(Function, functools.wraps(function)(lambda *arguments: cached(*map(_Identity, arguments))))

    return decorate


class _Identity:
    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.value is other.value
