"""Bytecode, as cuTile exports it."""

import io

import cuda.tile as ct
from cuda.tile import compilation


@ct.kernel
def row_sums(x, y):
    total = ct.zeros((4, 8), ct.float32)
    for j in range(ct.num_tiles(x, 1, (4, 8))):
        total += ct.load(x, (ct.bid(0), j), (4, 8), padding_mode=ct.PaddingMode.ZERO)
    ct.scatter(y, 4 * ct.bid(0) + ct.arange(4, dtype=ct.int32), -ct.sum(total, 1))


def constrain(rank):
    return compilation.ArrayConstraint(
        ct.float32,
        rank,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
    )


def export(version="13.4", kernel=row_sums, constraints=None, symbol=None):
    convention = compilation.CallingConvention.cutile_python_v2()
    constraints = constraints or [constrain(2), constrain(1)]
    compilation.export_kernel(
        kernel,
        [compilation.KernelSignature(constraints, convention, symbol)],
        file := io.BytesIO(),
        gpu_code="sm_100",
        output_format="tileir_bytecode",
        bytecode_version=version,
    )
    return file.getvalue()


@ct.kernel
def first_of(arrays):
    ct.store(arrays[0], (0,), ct.zeros((4,), ct.float32))


def export_a_list():
    arrays = compilation.ListConstraint(constrain(1), alias_groups=(), elements_may_alias=True)
    return export(kernel=first_of, constraints=[arrays])
