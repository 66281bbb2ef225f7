"""Comparisons of a kernel's output with its reference. `where` picks the elements that count."""

import numpy as np

from .elements import FLOATS, round_to, ulp_of


def _report(array, expected, right, where, label):
    __tracebackhide__ = True
    assert np.shape(expected) in ((), array.shape), f"reference has shape {np.shape(expected)}"
    if array.element in FLOATS:
        right = right & ~array.unwritten
    if array.element == "i1":
        right = right & (array.bits <= 1)
    wrong = np.argwhere(~right & where)
    if len(wrong):
        values, unwritten = array.values, array.unwritten
        expected = np.broadcast_to(expected, array.shape)
        lines = [f"{label or 'output'}: {len(wrong)} of {values.size} elements are wrong"]
        for at in map(tuple, wrong[:8].tolist()):
            got = "nothing written" if unwritten[at] else values[at]
            lines.append(f"  at {list(at)}: expected {expected[at]}, got {got}")
        raise AssertionError("\n".join(lines))


def _same(values, expected):
    return (values == expected) | ((values != values) & (expected != expected))


def check_equal(array, expected, where=True, label="", signed_zeros=False):
    """Equal to `expected` rounded to the array's type. Any NaN equals any other."""
    __tracebackhide__ = True
    expected = round_to(array.element, expected)
    right = _same(array.values, expected)
    if signed_zeros:
        right &= (expected != 0) | (np.signbit(array.values) == np.signbit(expected))
    _report(array, expected, right, where, label)


def check_close(array, expected, tolerance, where=True, label=""):
    """Within `tolerance` of `expected` before the result was rounded to the array's type."""
    __tracebackhide__ = True
    with np.errstate(all="ignore"):
        slack = tolerance + ulp_of(array.element, np.abs(expected) + tolerance) / 2
        right = np.abs(array.values.astype(np.longdouble) - expected) <= slack
    right &= np.isfinite(expected)
    right |= _same(array.values, round_to(array.element, expected))
    _report(array, expected, right, where, label)


def check_ulps(array, expected, ulps, where=True, label=""):
    __tracebackhide__ = True
    check_close(array, expected, (ulps - 0.5) * ulp_of(array.element, expected), where, label)
