"""Random kernels, whose results on each target are compared with the interpreter's.

A `Plan` follows from a seed, and `write` makes a kernel and its arguments from it. Every plan gives
a valid kernel whose results are fully specified, so any part of one can be dropped to shrink it.
"""

from .plans import Plan, make_plan, shrink
from .running import Worker, find_fault
from .steps import write

__all__ = ["Plan", "Worker", "find_fault", "make_plan", "shrink", "write"]
