"""Tuples, lists and dataclasses, which hold other values."""

import dataclasses
from collections.abc import Sequence
from typing import Any


def get_attributes(value: object) -> dict[str, Any] | None:
    """A dataclass's fields, and whatever else it has set on itself."""
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return None
    names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
    return {name: getattr(value, name) for name in names} | getattr(value, "__dict__", {})


def get_frozen_attributes(value: Any) -> dict[str, Any] | None:
    attributes = get_attributes(value)
    return attributes if attributes is not None and value.__dataclass_params__.frozen else None


def get_parts(value: object) -> Sequence[Any] | None:
    if isinstance(value, tuple) and getattr(value, "__dict__", None):
        return None
    if isinstance(value, tuple | list):
        return value
    attributes = get_attributes(value)
    return None if attributes is None else tuple(attributes.values())


def with_parts(model: Any, parts: Sequence[Any]) -> Any:
    """The reverse of `get_parts`."""
    if all(new is old for new, old in zip(parts, get_parts(model) or (), strict=True)):
        return model
    if isinstance(model, list):
        return list(parts)
    if isinstance(model, tuple):
        try:
            return tuple.__new__(type(model), parts)
        except TypeError:
            # A native subclass, such as PyTorch's Size, takes only what it chooses.
            return tuple(parts)
    copy = object.__new__(type(model))
    for name, part in zip(get_attributes(model) or (), parts, strict=True):
        object.__setattr__(copy, name, part)
    return copy
