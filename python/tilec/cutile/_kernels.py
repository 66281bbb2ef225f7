"""A cuTile kernel as one of ours, so that both are launched in the same way."""

import io
from collections.abc import Sequence

import cuda.tile
from cuda.tile import compilation
from cuda.tile._compile import _SUPPORTED_VERSIONS

import tilec
from tilec import _frontend, _native, _records
from tilec._compiler import Program
from tilec._errors import TileTypeError

from ._signatures import CONVENTION, Signature, is_constant, make_formal

_NEWEST_VERSION = 13, 5
VERSION = max(
    (each.major(), each.minor())
    for each in _SUPPORTED_VERSIONS
    if (each.major(), each.minor()) <= _NEWEST_VERSION
)


class _Kernel(tilec.kernel):
    def __init__(self, original: cuda.tile.kernel) -> None:
        super().__init__()
        self._original = original
        function = original._annotated_function
        self._name = function.pyfunc.__name__
        annotations = function.parameter_annotations
        self._parameters = [
            _frontend.Parameter(each.default, make_formal(each.name, annotation))
            for each, annotation in zip(
                function.pysig.parameters.values(), annotations, strict=True
            )
        ]
        formals = [each.formal for each in self._parameters]
        self._set_signature(
            _native.Signature(formals, cuda.tile.DType, is_constant, _records.get_frozen_attributes)
        )

    def _trace(
        self, args: Sequence[object], outline: _frontend.Outline, architecture: str
    ) -> tuple[Program, tuple[object, ...]]:
        """As in cuTile, a change to a global is not noticed, so there are no guards."""
        signature = Signature([each.formal.name for each in self._parameters], args, outline)
        compilation.export_kernel(
            self._original,
            [compilation.KernelSignature(signature.constraints, CONVENTION, self._name)],
            bytecode := io.BytesIO(),
            output_format="tileir_bytecode",
            bytecode_version="{}.{}".format(*VERSION),
        )
        [text] = _native.import_tileir(bytecode.getvalue(), signature.pointers)
        facts = tuple(each.facts for each in outline if isinstance(each, _native.Description))
        return Program(text, facts, architecture), ()


def adopt(kernel: cuda.tile.kernel) -> tilec.kernel:
    if not isinstance(kernel, cuda.tile.kernel):
        got = type(kernel).__name__
        raise TileTypeError(f"expected a function marked with @cuda.tile.kernel, got {got}")
    adopted: tilec.kernel | None = getattr(kernel, "_tilec_kernel", None)
    return adopted or vars(kernel).setdefault("_tilec_kernel", _Kernel(kernel))
