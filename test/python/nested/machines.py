"""Trees that fit on any computer."""

from tilec.machine import Machine


def cores(count, **fields):
    return {"level": "core", "count": count, **fields}


def domain(*children, **fields):
    return {"level": "domain", "children": list(children), **fields}


def rank(*children, **fields):
    return {"level": "rank", "children": list(children), **fields}


def flat(count):
    return Machine(rank(domain(cores(count))))


def beside_two_cores(target):
    """The second child runs on `target`."""
    is_gpu = target.startswith(("sim", "cuda"))
    other = {"level": "gpu", "target": target} if is_gpu else domain(cores(1), target=target)
    return Machine(rank(domain(cores(2)), other))


# Three children, of which the first two have two each.
DEEP = Machine(rank(domain(cores(2), count=2), domain(cores(1))))
