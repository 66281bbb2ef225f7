"""A fixed few of the random kernels. `./dev.sh fuzz` runs any number, and shrinks failures."""

import pytest

from fuzzing import Plan, find_fault, make_plan, shrink, write
from fuzzing.running import find_difference, launch
from harness import PROCESSORS, get_processor

SEEDS = range(40)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel(target, seed):
    name = target.python_name
    if not name or name == "interp":
        pytest.skip("this is the reference, or an emulated processor")
    # Every target sees other kernels.
    seed += len(SEEDS) * sum(name.encode())
    assert find_fault(make_plan(seed), name) is None, f"seed {seed}"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel_on_each_processor(tools, seed):
    name = PROCESSORS[seed % len(PROCESSORS)]
    name = get_processor(name, tools).python_name or name
    assert find_fault(make_plan(seed), f"aot:{name}", tools.binaries) is None


def test_any_changed_element_is_a_difference():
    kernel = write(make_plan(0))
    launch(kernel, "interp")
    for memory in kernel.memories:
        expected = memory.array.buffer.copy()
        assert find_difference(memory, expected) is None
        if memory.array.bits.size:
            first = (0,) * memory.array.bits.ndim
            memory.numpy[first] = memory.numpy[first] == 0
            assert "1 elements" in find_difference(memory, expected)


def test_shrinking_keeps_only_what_matters():
    def fails(plan):
        return "ct.cumsum" in write(plan).source

    plan = next(p for p in map(make_plan, range(1000)) if len(p.steps) > 5 and fails(p))
    small = shrink(plan, fails)
    # The scan, and perhaps a step that gives it its operand.
    assert small == Plan(small.steps[:2], (1, 1, 1), (1, 1), None, ("dense",))
    assert fails(small) and not any(step.body for step in small.steps)
