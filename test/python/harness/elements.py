"""The element types in NumPy's terms. A bf16 is computed with as a float32."""

import numpy as np

INTEGERS = ("i8", "i16", "i32", "i64", "index")
FLOATS = ("f16", "bf16", "f32", "f64")
ELEMENTS = ("i1", *INTEGERS, *FLOATS)

# Significant bits, and the exponent of the least normal number.
FORMATS = {"f16": (11, -14), "bf16": (8, -126), "f32": (24, -126), "f64": (53, -1022)}


def width_of(element):
    return 64 if element == "index" else int(element.lstrip("bfi").partition("E")[0])


def dtype_of(element):
    special = {"i1": "bool", "bf16": "float32"}
    return np.dtype(special.get(element) or f"{element[0]}{width_of(element) // 8}")


def stored_dtype_of(element):
    special = {"bf16": "V2", "f8E4M3FN": "V1"}
    return np.dtype(special[element]) if element in special else dtype_of(element)


def bits_dtype_of(element):
    return np.dtype(f"u{max(width_of(element) // 8, 1)}")


def unsigned(values):
    return values.view(f"u{values.itemsize}")


def ulp_of(element, values):
    """The distance between neighbouring floats around each value."""
    precision, least = FORMATS[element]
    values = np.asarray(values, np.longdouble)
    exponent = np.where(values == 0, least, np.maximum(np.frexp(values)[1] - 1, least))
    return np.ldexp(np.longdouble(1), exponent - precision + 1)


def round_to(element, values):
    """Floats round once, to nearest even; integers wrap."""
    values = np.asarray(values)
    with np.errstate(all="ignore"):
        if element in FLOATS and (element == "bf16" or values.dtype != dtype_of(element)):
            ulp = ulp_of(element, values)
            values = np.rint(values.astype(np.longdouble) / ulp) * ulp
        return np.asarray(values).astype(dtype_of(element))


def encode(element, values):
    values = round_to(element, values)
    if element == "bf16":
        return np.asarray(unsigned(values) >> 16).astype(np.uint16)
    return unsigned(values)


def decode(element, bits):
    if element == "bf16":
        return np.asarray(bits.astype(np.uint32) << 16, np.uint32).view(np.float32)
    return np.asarray(bits != 0) if element == "i1" else bits.copy().view(dtype_of(element))
