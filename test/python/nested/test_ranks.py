"""Ranks agree, or all end in an error."""

import json

import pytest

MEET = """
    @nested.program(peers=True)
    def meet(x, how: ct.Constant[str] = "sum"):
        assert ct.load(x, 0, ()) >= 0, "a negative number"
        nested.copy(nested.aggregate(x, how), x)

    x, me = np.ones(2), nested.rank()
    nested.run(meet, (x,))
    assert x[0] == nested.ranks()
"""


def test_only_rank_0_has_the_masters_arrays(on_ranks):
    output = on_ranks(
        3,
        """
    @nested.program
    def program(x, scale, out):
        print("once")

        def work(mine):
            return nested.aggregate(mine.shape[0]) + ct.load(x, nested.position(), ())

        for _ in range(ct.load(x, 0, ()) * scale):
            parts = nested.pardo(work, nested.scatter(x))
            nested.gather(parts, out.slice(0, 1, 4))

    is_first = nested.rank() == 0
    x, out = np.arange(1, 8 if is_first else 1), np.zeros(10, "i8")
    nested.run(program, (x, 2 if is_first else 0, out[::2]))
    assert out[::2].tolist() == ([0, 8, 9, 10, 0] if is_first else [0] * 5)
    """,
    )
    assert output.count("once") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x, 'max' if me == 1 else 'sum'", "expected every peer at a "),
        ("x.astype('f4') if me == 1 else x,", "of f32 rows"),
        ("np.ones(3) if me == 2 else x,", "3 long"),
        ("-x if me == 1 else x,", "a negative number"),
        ("'text' if me == 1 else x,", "argument 'x'"),
    ],
)
def test_ranks_that_disagree_all_fail_and_can_go_on(on_ranks, arguments, message):
    output = on_ranks(
        3,
        MEET
        + f"""
    try:
        nested.run(meet, ({arguments}))
    except ct.TileError as error:
        sys.stdout.write(f"caught {{error.message}}\\n")
    nested.run(meet, (x,))
    assert x[0] == 9
    """,
    )
    assert [message in line for line in output.splitlines() if "caught" in line] == [True] * 3


@pytest.mark.parametrize(
    ("fate", "message"),
    [
        ("sys.exit(0)", "peer 1 has exited"),
        ("raise ValueError('lost')", "ValueError: lost"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "signal 9"),
        ("signal.pause()", "a rank has not answered in 2"),
    ],
)
def test_a_dead_rank_ends_the_job(on_ranks, fate, message):
    script = (
        MEET
        + f"""
    if me == 1:
        {fate}
    nested.run(meet, (x,), timeout={2 if "pause" in fate else 1000})
    """
    )
    assert message in on_ranks(3, script, succeeds=False)


def test_a_masters_ranks_must_have_the_same_program(on_ranks):
    script = """
    nested.run(nested.program(lambda x, scale: None), (np.ones(3), 0 if nested.rank() else 2.5))
    """
    assert "arguments must have the same types" in on_ranks(2, script, succeeds=False)


def test_what_ranks_return_guides_later_cuts(on_ranks):
    script = """
    @nested.program
    def program(x, out):
        earlier = nested.pardo(lambda mine: mine, nested.scatter(x, [1, 4]))
        nested.gather(nested.pardo(lambda _, mine: mine.shape[0], earlier, nested.scatter(x)), out)

    out = np.zeros(2, "i8")
    nested.run(program, (np.ones(10), out))
    print(out)
    """
    assert "[2 8]" in on_ranks(2, script)


def test_the_machine_must_have_the_ranks_that_run(on_ranks):
    script = (
        MEET
        + """
    five = ct.machine.Machine({"level": "network", "children": [{"level": "rank", "count": 5}]})
    nested.run(meet, (x,), five)
    """
    )
    assert "expected the 5 ranks that the machine has, got 2" in on_ranks(2, script, succeeds=False)


def test_the_tool_measures_the_network(mpirun, tools, tmp_path):
    mpirun(2, tools.binaries / "tile-machine", "-o", "machine.json")
    network = json.loads((tmp_path / "machine.json").read_text())
    assert network["level"] == "network" and network["barrier"] > 0
    assert [rank["link"] > 0 for rank in network["children"]] == [True, True]
