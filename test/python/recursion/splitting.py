"""Runs a parallel function with a task for every spawn, which a short call never gets to."""

from tilec import _native
from tilec._parallel import running


def call_split(function, *args):
    program, arguments = function._prepare(args, {})
    read = program.codec.read
    return running.run(program, arguments, function._limits, read, _native.Measure.PATH)[0]
