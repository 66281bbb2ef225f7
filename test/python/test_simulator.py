"""The simulator notices when synchronisation is taken out of a compiled kernel."""

import re

import pytest

from harness import EXAMPLES, Target, cdiv, output, random

# What to take out of the PTX, and what to leave in its place.
REMOVALS = {
    "barrier": (r"\bbar(rier)?\.(sync|cluster)[^;]*;", ""),
    "mbarrier-wait": (r"mbarrier\.(?:try|test)_wait\S*\s+([%\w]+),[^;]*;", r"mov.pred \1, 1;"),
    "mbarrier-arrive": (r"(@\S+\s+)?(?<!\.)mbarrier\.arrive\.(?!expect_tx)[^;]*;", ""),
    "copy-arrive": (
        r"cp\.async\.mbarrier\.arrive\S*\s+(\S+);",
        r"mbarrier.arrive.shared.b64 _, \1;",
    ),
    "wgmma-wait": (r"wgmma\.wait_group[^;]*;", ""),
    "wgmma-fence": (r"wgmma\.fence[^;]*;", ""),
    "store-wait": (r"cp\.async\.bulk\.wait_group[^;]*;", ""),
    "proxy-fence": (r"fence\.proxy\.async[^;]*;", ""),
}


@pytest.mark.parametrize(
    ("architecture", "removal", "report"),
    [
        ("sm_75", "barrier", "race on shared memory"),
        ("sm_80", "barrier", "race on shared memory|invalid mbarrier"),
        ("sm_80", "mbarrier-wait", "race on shared memory|invalid mbarrier"),
        ("sm_80", "mbarrier-arrive", "deadlock"),
        ("sm_80", "copy-arrive", "race on shared memory"),
        ("sm_90a", "barrier", "race on shared memory|invalid mbarrier"),
        ("sm_90a", "mbarrier-wait", "race on shared memory|invalid mbarrier"),
        ("sm_90a", "mbarrier-arrive", "deadlock"),
        ("sm_90a", "wgmma-wait", "register in flight|race on shared memory"),
        ("sm_90a", "wgmma-fence", "missing wgmma fence"),
        ("sm_90a", "store-wait", "race on shared memory|early exit"),
        ("sm_90a", "proxy-fence", "missing proxy fence"),
    ],
)
def test_matmul_without(tools, architecture, removal, report):
    m, n, k = 128, 256, 640
    arguments = random("bf16", (m, k)), random("bf16", (k, n)), output("bf16", (m, n))
    grid = cdiv(m, 128), cdiv(n, 256)
    simulator = Target(f"sim:{architecture}", tools)
    ptx = simulator.compile(EXAMPLES / "matmul.mlir")
    simulator.run(ptx, *arguments, grid=grid)

    text, count = re.subn(*REMOVALS[removal], ptx.read_text())
    assert count
    ptx.write_text(text)
    error = simulator.refuse(ptx, *arguments, grid=grid)
    assert re.search(report, error)
    assert re.search(r"matmul\.mlir:\d+:\d+ \(PTX line \d+\)", error)


def test_blocks_that_overwrite_each_other_are_located(tools):
    program = """tile.kernel @k(%out: !tile.view<?xi64>) {
      %zero = arith.constant 0 : index
      %block = tile.block_id 0
      %value = arith.index_cast %block : index to i64
      %values = tile.broadcast %value : i64 -> tensor<8xi64>
      tile.store %values, %out[%zero] : tensor<8xi64>, !tile.view<?xi64>
      tile.return
    }"""
    error = Target("sim:sm_80", tools).refuse(program, output("i64", (8,)), grid=(2,))
    assert re.search(r"kernel\.mlir:6:7 .* race on global memory: .* in any order", error)
