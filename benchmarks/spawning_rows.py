"""The rows of kernels that launch kernels."""

import ctypes
import itertools
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from launchers import KernelError
from rows import Row, Work, load, load_example, make_row


def _build_peer() -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        library = Path(folder) / "tree.so"
        command = ["nvcc", "-O2", "-arch=native", "-rdc=true", "-shared", "-Xcompiler=-fPIC"]
        command += [str(Path(__file__).with_name("spawn_tree.cu")), "-o", str(library)]
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise KernelError(f"cannot build the peer with nvcc: {error}") from None
        return ctypes.CDLL(str(library))


def _make_tree(depth: int) -> Work:
    library, count = _build_peer(), torch.zeros(1, dtype=torch.int32)
    if status := library.allowLaunches():
        raise KernelError(f"CUDA error {status} in making room for the peer's launches")

    def ours() -> None:
        load("tilec").launch(None, (1,), load("spawning_kernels").tree, (count.zero_(), depth))

    def peer() -> None:
        if status := library.runTree(ctypes.c_void_p(count.zero_().data_ptr()), depth):
            raise KernelError(f"CUDA error {status} in the peer")

    leaves = torch.tensor([2.0**depth])
    return Work(
        [], [count], ours, [peer], lambda: leaves, checks_peers=True, tasks=(2 << depth) - 1
    )


def _make_refinement(points: int) -> Work:
    launch, kernels = load("tilec").launch, load("spawning_kernels")
    quadtree = load_example("dynamic", "quadtree")
    given = quadtree.make_features(points, circle_levels=0)
    expected = torch.as_tensor(quadtree.find_reference(given))
    features, leaves = torch.as_tensor(given), torch.empty_like(expected, dtype=torch.int32)
    counts = torch.zeros(quadtree.LEVELS + 2, dtype=torch.int32)
    root, *lists = (torch.zeros_like(leaves) for _ in range(3))
    # The peer reads each count into pinned memory, which is the quickest way.
    levels, seen = counts[1:].split(1), torch.empty(1, dtype=torch.int32, device="cpu").pin_memory()
    number = seen.numpy()

    def ours() -> None:
        launch(None, (1,), quadtree.refine, (features, leaves, counts.zero_(), 0, 0, 0))

    def peer() -> None:
        counts.zero_()
        grid, parents = (1, 1, 1), root
        for level, splitting in zip(range(len(levels)), itertools.cycle(lists)):
            launch(
                None,
                grid,
                kernels.refine_level,
                (features, leaves, parents, splitting, counts, level),
            )
            seen.copy_(levels[level])
            grid, parents = (2, 2, int(number[0])), splitting
            if not grid[2]:
                return

    def sort(cells: torch.Tensor) -> torch.Tensor:
        return cells[(cells[:, 0].long() * quadtree.SIDE + cells[:, 1]).argsort()]

    work = Work([], [leaves], ours, [peer], lambda: sort(expected).double(), checks_peers=True)
    work.arrange, work.tasks = sort, (len(expected) - 1) // 3 + 1
    return work


ROWS: dict[str, list[Row]] = {
    "cuda": [
        make_row("spawn", "tree of 2^20 leaves", "CUDA C++", partial(_make_tree, 20), 10),
        make_row(
            "adaptive",
            "quadtree, 30 levels, 16 points",
            "relaunching",
            partial(_make_refinement, 16),
            1.5,
        ),
    ],
    "cpu": [],
}
