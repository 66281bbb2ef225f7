"""What a launch asks of NVIDIA's driver, seen through the stand-in for it."""

import pytest

from launching import run_python

PRELUDE = '''
    import ctypes, types
    import numpy as np, pytest, tilec as ct
    from launching import scale_function

    class OnGpu:
        """The stand-in's memory is the host's, so only the device in the capsule is changed."""

        def __init__(self, device=0):
            self.array, self.device, self.streams = np.ones(8, np.float32), device, []

        def __dlpack_device__(self):
            return 2, self.device

        def __dlpack__(self, stream):
            self.streams.append(stream)
            capsule = self.array.__dlpack__()
            find = ctypes.pythonapi.PyCapsule_GetPointer
            find.restype = ctypes.POINTER(ctypes.c_int32)
            words = find(ctypes.py_object(capsule), b"dltensor")
            words[2], words[3] = 2, self.device
            return capsule

    scale, x, y = ct.kernel(scale_function), OnGpu(), OnGpu()
    driver = ctypes.CDLL("libcuda.so.1")
    driver.mockGetLastStream.restype = ctypes.c_void_p
'''


@pytest.fixture
def run(tools):
    folder = tools.binaries.parent / "mock"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("needs the build's stand-in for the driver")
    return lambda source, **environment: run_python(
        tools.folder, PRELUDE + source, LD_LIBRARY_PATH=str(folder), **environment
    )


def test_streams_devices_and_tuning(run):
    run("""
    for stream, handle in [
        (None, None),
        (48, 48),
        (types.SimpleNamespace(cuda_stream=64), 64),
        (types.SimpleNamespace(ptr=80), 80),
        (types.SimpleNamespace(__cuda_stream__=lambda: (0, 96)), 96),
    ]:
        ct.launch(stream, (1,), scale, (x, y, 2.0))
        assert driver.mockGetLastStream() == handle
        assert x.streams[-1] == (handle or 1)

    context = ctypes.c_void_p(1)
    driver.cuCtxGetCurrent(ctypes.byref(context))
    assert context.value is None

    with pytest.raises(ct.TileValueError, match="'y': .* on GPU 0, as 'x' is, got one on GPU 1"):
        ct.launch(None, (1,), scale, (x, OnGpu(1), 2.0))
    with pytest.raises(ct.TileValueError, match="'y': .* got one on the CPU"):
        ct.launch(None, (1,), scale, (x, y.array, 2.0))

    result = ct.tune.exhaustive_search([1], 112, lambda _: (1,), scale, lambda _: (x, y, 2.0))
    assert result.best.num_samples > 1 and driver.mockGetLastStream() == 112
    """)


def test_newer_device_and_failed_launch(run):
    source = """
    assert scale.explain((x, y, 2.0)).target == "sm_89"
    with pytest.raises(ct.TileRuntimeError, match="cannot launch the kernel: .*MOCK_700"):
        ct.launch(None, (1,), scale, (x, y, 2.0))
    """
    run(source, MOCK_CUDA_CAPABILITY="120", MOCK_CUDA_FAIL="cuLaunchKernelEx=700")
