"""Finding, measuring, reading and simulating machines."""

import json
import os
import subprocess

import pytest

import tilec as ct
from harness import EXAMPLES, cuda_architecture
from tilec.machine import Machine

from .machines import cores, domain, rank


def list_nodes(node, copies=1):
    copies *= node.get("count", 1)
    yield node, copies
    for child in node.get("children", []):
        yield from list_nodes(child, copies)


def count(tree, level):
    return sum(copies for node, copies in list_nodes(tree) if node["level"] == level)


def find(tools, **environment):
    command = [tools.binaries / "tile-machine", "--no-calibrate"]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def test_discovery_finds_the_cores_that_may_be_used():
    assert count(ct.machine.discover().to_dict(), "core") == len(os.sched_getaffinity(0))


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs the first two cores")
def test_discovery_follows_hwloc(tools):
    tree = find(
        tools,
        HWLOC_SYNTHETIC="pack:2 [numa(memory=4000000)] l3:1(size=2000000) l2:1(size=1000) pu:1",
    )
    nodes = [
        (node["level"], copies, node.get("memory"))
        for node, copies in list_nodes(tree["children"][0])
    ]
    assert nodes == [("domain", 2, 4000000), ("cache", 2, 2000000), ("core", 2, 1000)]


def test_discovery_asks_the_driver(tools):
    mock = tools.binaries.parent / "mock"
    if not mock.is_dir():
        pytest.skip("needs the build's stand-in for the driver")
    gpu = find(tools, LD_LIBRARY_PATH=str(mock))["children"][-1]
    assert [node["level"] for node, _ in list_nodes(gpu)] == ["gpu", "cache", "cluster", "block"]
    assert (gpu["target"], gpu["memory"], gpu["children"][0]["memory"]) == ("cuda:0", 8e10, 5e7)


def test_calibration_gives_every_figure(tmp_path):
    ct.machine.calibrate().save(tmp_path / "machine.json")
    tree = ct.machine.load(tmp_path / "machine.json").to_dict()
    assert bool(count(tree, "gpu")) == bool(cuda_architecture())
    for node, _ in list_nodes(tree):
        if node["level"] in ("domain", "gpu"):
            assert {"bandwidth", "write_bandwidth", "saturation", "barrier", "memory"} <= set(node)
        if node["level"] in ("core", "block"):
            assert set(node["rates"]) >= {"scalar", "elementwise", "special", "f32", "f64", "bf16"}


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("", "the machine: .*unexpected end of input"),
        ("[" * 10_000, "at most 16 levels"),
        ({"level": "core"}, "level: expected one of network, rank"),
        ({"level": "rank", "version": 2}, "expected version 1"),
        ({"level": "network"}, "at least one rank"),
        (
            rank(domain(bandwith=1)),
            'children.0.: expected a field that a domain has, got "bandwith"',
        ),
        (rank(domain(bandwidth="fast")), "children.0..bandwidth: expected a positive number"),
        (rank(domain(cores(0))), "children.0..children.0..count: expected an integer from 1"),
        (
            rank(domain(cores(1, rates={"f128": 1}))),
            "expected scalar, elementwise, special",
        ),
        (rank(domain(knee=1e-4)), "knee: expected a number from 1"),
        (rank(domain(target="cuda:0")), "expected cpu, cpu:NAME or interp"),
        (rank(domain(cores(2**30), count=2**30)), "at most 10.12 parts"),
    ],
)
def test_a_bad_file_is_refused(description, message):
    with pytest.raises(ct.TileValueError, match=message):
        Machine(description)


def test_the_environment_chooses_the_default(monkeypatch):
    path = EXAMPLES / "nested" / "cluster.json"
    monkeypatch.setenv("TILEC_MACHINE", str(path))
    assert ct.machine.default() == ct.machine.load(path)
    assert count(ct.machine.default().to_dict(), "core") == 2**20


# Sixteen workers, of which four saturate the memory. Alone, each moves a byte a second.
SIXTEEN = Machine(rank(domain(cores(16), bandwidth=4, saturation=4, barrier=1e-9)))


def simulate(schedule, machine=SIXTEEN, **options):
    options = {"compute_seconds": 3, "memory_bytes": 1, "steps": 1000, **options}
    return ct.machine.simulate(machine, schedule, **options).seconds / options["steps"]


def test_simulation_agrees_with_the_formulas():
    assert [simulate(schedule) for schedule in ("lock-step", "free")] == pytest.approx([7, 7])
    assert simulate("gated") == pytest.approx(4.003)
    assert simulate("gated", admit=1) == pytest.approx(16.003)
    noisy = [simulate(schedule, noise=0.1) for schedule in ("gated", "free", "lock-step")]
    assert 4.3 < noisy[0] < noisy[1] < 7 < noisy[2]


def test_a_soft_knee_takes_more_workers_to_saturate():
    soft = Machine(rank(domain(cores(16), bandwidth=4, saturation=4, knee=2)))
    assert (SIXTEEN.count_saturating(), soft.count_saturating()) == (4, 9)
    assert simulate("gated", soft, admit=4) == pytest.approx(4 * 2**0.5, 0.001)


def test_simulation_takes_a_million_workers():
    cluster = ct.machine.load(EXAMPLES / "nested" / "cluster.json")
    result = ct.machine.simulate(
        cluster, "gated", compute_seconds=1e-3, memory_bytes=1e6, steps=3, noise=0.01
    )
    assert result.workers == 2**20 and 3e-3 < result.seconds < 6e-3


def test_the_trace_has_every_phase(tmp_path):
    simulate("gated", steps=2, trace=tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    last = [(e["name"], e["ts"] / 1e6, e["dur"] / 1e6) for e in events if e.get("tid") == 16]
    assert last == [
        ("compute", 0, 3),
        ("gate", 3, 3),
        ("memory", 6, 1),
        ("compute", 7, 3),
        ("memory", 10, 1),
    ]


@pytest.mark.parametrize(
    "options", [{"steps": 0}, {"noise": -1}, {"on_gpu": True}, {"steps": 10**12}]
)
def test_a_bad_simulation_is_refused(options):
    with pytest.raises(ct.TileValueError, match="expected"):
        simulate("free", **options)
