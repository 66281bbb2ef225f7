"""The tools as a wheel runs them."""

from harness import EXAMPLES
from launching import run_python


def test_translate(tmp_path):
    script = f"""
        import sys
        from tilec import _tools
        sys.argv = ["tile-translate", {str(EXAMPLES / "vector_add.mlir")!r}, "--target=sm_80"]
        sys.exit(_tools.translate())
    """
    assert ".entry tilec_vector_add" in run_python(tmp_path, script)
