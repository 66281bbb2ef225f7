"""The kernel that is being compiled."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Protocol

from .. import _native
from .._errors import TileTypeError


class Compilation(Protocol):
    @property
    def builder(self) -> _native.Builder:
        """The builder, set to the place in the source that is being compiled."""

    def unwinding(self) -> AbstractContextManager[None]:
        """After an error in this context, the kernel can be built on from where it began."""

    def watch_parts(self, value: object) -> None:
        """Has the kernel compiled again if the items or fields of `value` change."""

    def call(self, function: object, *arguments: object) -> object:
        """Calls a function of the user's as a kernel would."""

    def request_kernel(
        self, kernel: object, arguments: Sequence[object]
    ) -> tuple[str, list[_native.Tile | _native.Array]]:
        """Has `kernel` compiled for `arguments`. Returns its name, and the values to pass it."""

    def get_levels(self) -> int:
        """In a program, how many levels of the machine lie below the site that is running."""

    def descending(self) -> AbstractContextManager[None]:
        """In this context, that site is a level further down."""


active: ContextVar[Compilation] = ContextVar("compilation")


def compilation() -> Compilation:
    if (current := active.get(None)) is None:
        raise TileTypeError("this can be used only inside a kernel; run one with tilec.launch")
    return current


def builder() -> _native.Builder:
    return compilation().builder
