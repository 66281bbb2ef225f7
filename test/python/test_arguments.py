"""How tile-run reads programs, arrays and numbers, and writes them back."""

import io
import struct

import ml_dtypes
import numpy as np
import pytest

from harness import EXAMPLES, FLOATS, INTEGERS, dtype_of

VALUES = np.arange(1, 7, dtype=np.float32).reshape(2, 3)


def command(tools, *types):
    """Runs a kernel that takes `types` and does nothing."""
    parameters = ", ".join(f"%{name}: {type}" for name, type in zip("xyz", types, strict=False))
    (tools.folder / "k.mlir").write_text(f"tile.kernel @k({parameters}) {{ tile.return }}")
    return "tile-run", "k.mlir", "--target=interp", "--grid=1"


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npy_with_header(header, data=VALUES):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data.tobytes()


def npy_with_shape(shape):
    return npy_with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


def npz(array):
    stream = io.BytesIO()
    np.savez(stream, array)
    return stream.getvalue()


SPELLINGS = {
    "version 2": npy(VALUES, (2, 0)),
    "version 3": npy(VALUES, (3, 0)),
    "big-endian": npy(VALUES.astype(">f4")),
    "Fortran order": npy(np.asfortranarray(VALUES)),
    "both": npy(np.asfortranarray(VALUES.astype(">f4"))),
    "Python 2": npy_with_shape("(2L, 3L)"),
    "another writer": npy_with_header('{"shape":(2,3,),"fortran_order":False,"descr":"=f4"}'),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_of_an_array(tools, spelling):
    (tools.folder / "x.npy").write_bytes(SPELLINGS[spelling])
    words = (*command(tools, "!tile.view<?x?xf32>"), "x.npy", "--print=x")
    assert tools.succeed(*words) == "[[1, 2, 3],\n [4, 5, 6]]\n"


@pytest.mark.parametrize("shape", [(), (5,), (0, 3), (2, 3, 4)], ids=str)
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "bfloat16", "f4", "f8"])
def test_saved_array_is_the_one_read(tools, dtype, shape):
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    kind = {"b": "i", "u": "i", "V": "bf"}.get(array.dtype.kind, array.dtype.kind)
    element = "i1" if dtype == "?" else f"{kind}{8 * array.itemsize}"
    np.save(tools.folder / "x.npy", array.copy(order="F"))
    view = f"!tile.view<{'?x' * len(shape)}{element}>"
    tools.succeed(*command(tools, view), "x.npy", "--save=x=x.npy")
    saved = np.load(tools.folder / "x.npy")
    saved = saved.view(ml_dtypes.bfloat16) if dtype == "bfloat16" else saved
    np.testing.assert_array_equal(saved, array, strict=True)


BAD_ARRAYS = {
    "empty": (b"", "not a .npy file"),
    "text": (b"1,2,3\n4,5,6\n", "not a .npy file"),
    "archive": (npz(VALUES), "got a .npz archive"),
    "future": (b"\x93NUMPY\x09" + npy(VALUES)[7:], "version 1, 2 or 3, got 9"),
    "cut in the length": (npy(VALUES)[:9], "truncated .npy header"),
    "cut in the header": (npy(VALUES)[:50], "truncated .npy header"),
    "cut in the data": (npy(VALUES)[:-1], "expected 24 bytes of data for float32[2, 3], got 23"),
    "two arrays": (npy(VALUES) * 2, "expected 24 bytes of data"),
    "missing key": (npy_with_header("{'descr': '<f4', 'shape': (2, 3)}"), "malformed .npy header"),
    "negative extent": (npy_with_shape((-2, -3)), "malformed .npy header"),
    "huge": (npy_with_shape((2**40, 2**40)), "is too large"),
    "complex": (npy(VALUES.astype("c8")), "got type '<c8'"),
    "objects": (npy(VALUES.astype(object)), "got type '|O'"),
    "records": (npy(np.zeros((2, 3), "f4,f4")), "got one of records"),
    "wider floats": (npy(VALUES.astype("f8")), "expected float32 elements, got float64"),
    "integers": (npy(VALUES.astype("i4")), "expected float32 elements, got int32"),
    "wrong rank": (npy(VALUES.ravel()), "expected shape [?, 3], got [6]"),
    "wrong extent": (npy(VALUES.T), "expected shape [?, 3], got [3, 2]"),
}


@pytest.mark.parametrize("case", BAD_ARRAYS)
def test_bad_array(tools, case):
    content, message = BAD_ARRAYS[case]
    (tools.folder / "x.npy").write_bytes(content)
    error = tools.fail(*command(tools, "!tile.view<?x3xf32>"), "x.npy", "--save=x=out.npy")
    assert error.startswith("tile-run: error: argument 'x': ")
    assert message in error


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("absent.npy", "cannot read 'absent.npy': No such file"),
        (".", "cannot read '.': Is a directory"),
        ("zeros:2,3", "expected a shape such as 3x4, got '2,3'"),
        ("zeros:-2x3", "expected a shape"),
        ("zeros:4000000000x4000000000", "is too large"),
        ("zeros:1000000000x1000000000", "cannot allocate 4000000000000000000 bytes"),
        ("zeros:2x3x4[2]", "expected an index in [-2, 2), got 2"),
        ("zeros:2x3[::0]", "a step other than 0"),
        ("zeros:2x3[a:b]", "got 'a:b'"),
        ("zeros:2x3[:,:,:]", "more subscripts than the array has axes"),
    ],
)
def test_bad_array_argument(tools, word, message):
    assert message in tools.fail(*command(tools, "!tile.view<?x?xf32>"), word)


@pytest.mark.parametrize(
    "window", ["[1]", "[-1,::-2]", ".T[2,1:]", "[:,3]", "[0,-99:99]", "[2,5:1:-1]", "[1,4:2]"]
)
def test_window_is_numpys(tools, window):
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    np.save(tools.folder / "my data.npy", x)
    expected = eval(f"x{window}")
    words = (f"my data.npy{window}", "zeros:0", f"zeros:{len(expected)}", "--save=out=out.npy")
    tools.succeed("tile-run", EXAMPLES / "vector_add.mlir", "--target=interp", "--grid=1", *words)
    np.testing.assert_array_equal(np.load(tools.folder / "out.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("element", "word", "printed"),
    [
        ("i1", "True", "true"),
        ("i8", "-128", "-128"),
        ("i8", "255", "-1"),
        ("i16", "0x7FFF", "32767"),
        ("i32", "010", "10"),
        ("i64", "-9223372036854775808", "-9223372036854775808"),
        ("f16", "-.5", "-0.5"),
        ("bf16", "263", "264"),
        ("f32", "-inf", "-inf"),
        ("f32", "+1E-3", "0.001"),
        ("f64", "0.1", "0.1"),
    ],
)
def test_number(tools, element, word, printed):
    (tools.folder / "k.mlir").write_text(
        f"""tile.kernel @k(%x: {element}, %out: !tile.view<1x{element}>) {{
          %c0 = arith.constant 0 : index
          %tile = tile.broadcast %x : {element} -> tensor<1x{element}>
          tile.store %tile, %out[%c0] : tensor<1x{element}>, !tile.view<1x{element}>
          tile.return
        }}"""
    )
    words = ("k.mlir", "--target=interp", "--grid=1", word, "zeros:1", "--print=out")
    assert tools.succeed("tile-run", *words) == f"[{printed}]\n"


@pytest.mark.parametrize("element", ["i1", *INTEGERS, *FLOATS])
def test_bad_number(tools, element):
    if element in FLOATS:
        words = ["1e309", "1e", "1E-", "1.5f", "1.2.3"]
    else:
        limit = 2 ** (1 if element == "i1" else 8 * dtype_of(element).itemsize)
        words = [limit, -limit // 2 - 1, "1.0", "1e3"]
    for word in [*words, "", "1,5", "one"]:
        error = tools.fail(*command(tools, element), word)
        assert f"argument 'x': expected a number that fits {element}, got '{word}'" in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=repr)
def test_program_as_other_editors_save_it(tools, encoding, newline):
    text = "// Größe\n" + (EXAMPLES / "vector_add.mlir").read_text()
    (tools.folder / "k.mlir").write_text(text, encoding=encoding, newline=newline)
    np.save(tools.folder / "x.npy", VALUES)
    words = ("k.mlir", "--target=interp", "--grid=1", "x.npy[0]", "x.npy[1]", "zeros:3")
    assert tools.succeed("tile-run", *words, "--print=out") == "[5, 7, 9]\n"
    assert tools.succeed("tile-opt", "k.mlir") == tools.succeed(
        "tile-opt", EXAMPLES / "vector_add.mlir"
    )
