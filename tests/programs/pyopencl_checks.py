"""PyOpenCL's arrays and algorithms, checked against NumPy."""
import os
import tempfile
import unittest
import warnings
from pathlib import Path

# PyOpenCL finds its cache folders as it is imported.
CACHE = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = CACHE.name
os.environ.pop("PYOPENCL_NO_CACHE", None)

import numpy as np  # noqa: E402
import pyopencl as cl  # noqa: E402
from numpy.testing import assert_allclose, assert_array_equal  # noqa: E402
from pyopencl import algorithm, array, bitonic_sort, clmath, clrandom, elementwise, reduction, scan  # noqa: E402

COUNT = 100_003  # many groups, the last of them partly filled
(PLATFORM,) = [platform for platform in cl.get_platforms() if platform.name == "Halyard"]
CONTEXT = cl.Context(PLATFORM.get_devices()[:1])
QUEUE = cl.CommandQueue(CONTEXT)


def sample(dtype, low=-1000, high=1000, count=COUNT, seed=1):
    """The same numbers on the host and on the device."""
    random = np.random.default_rng(seed)
    host = random.uniform(low, high, count)
    if np.dtype(dtype).kind == "c":
        host = host + 1j * random.uniform(low, high, count)
    host = host.astype(dtype)
    return host, array.to_device(QUEUE, host)


def tolerance(dtype):
    return 32 * np.finfo(dtype).eps


def philox(counter, key):
    """One block of Philox 4x32, in ten rounds."""
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * counter[0], 2**32)
        high2, low2 = divmod(0xCD9E8D57 * counter[2], 2**32)
        counter = (high2 ^ counter[1] ^ key[0], low2, high0 ^ counter[3] ^ key[1], low0)
        key = ((key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32)
    return counter


class Case(unittest.TestCase):
    def setUp(self):
        # PyOpenCL only warns of a build log that is not empty, or of a cached binary that was refused.
        warnings.simplefilter("error", UserWarning)


class Arrays(Case):
    def test_arithmetic(self):
        for dtype in (np.float32, np.float64, np.complex64, np.complex128):
            with self.subTest(dtype=dtype):
                (a, device_a), (b, device_b) = sample(dtype, 1, 9), sample(dtype, 1, 9, seed=2)
                assert_allclose((device_a * device_b / (device_a + device_b)).get(), a * b / (a + b), tolerance(dtype))

    def test_integers(self):
        for dtype in (np.int8, np.uint16, np.int64):
            with self.subTest(dtype=dtype):
                (a, device_a), (b, device_b) = sample(dtype, 0, 127), sample(dtype, 0, 127, seed=2)
                assert_array_equal(((device_a * device_b) ^ device_a).get(), (a * b) ^ a)

    def test_selection(self):
        host, device = sample(np.float32)
        indices, device_indices = sample(np.int32, 0, COUNT - 1)
        assert_array_equal(array.take(device, device_indices).get(), host[indices])
        assert_array_equal(array.if_positive(device, device, -device).get(), abs(host))
        assert_array_equal((device > 3).get(), host > 3)
        assert_array_equal(device.astype(np.int16).get(), host.astype(np.int16))

    def test_slices(self):
        device = array.arange(QUEUE, 1000, dtype=np.int32)
        device[13:500].fill(7)
        host = np.arange(1000)
        host[13:500] = 7
        assert_array_equal(array.concatenate([device[499:], device[:14]]).get(), np.r_[host[499:], host[:14]])

    def test_own_kernel(self):
        host, device = sample(np.int32)
        elementwise.ElementwiseKernel(CONTEXT, "int k, int *x", "x[i] = k * x[i] + i")(3, device)
        assert_array_equal(device.get(), 3 * host + np.arange(COUNT))


class Math(Case):
    def test_functions(self):
        functions = {"exp": np.exp, "log": np.log, "sin": np.sin, "tan": np.tan, "atan": np.arctan, "tanh": np.tanh,
                     "sqrt": np.sqrt, "floor": np.floor}
        for dtype in (np.float32, np.float64):
            host, device = sample(dtype, 0.01, 50)
            for name, reference in functions.items():
                with self.subTest(name=name, dtype=dtype):
                    assert_allclose(getattr(clmath, name)(device).get(), reference(host), tolerance(dtype))
            assert_allclose((device**1.5).get(), host**1.5, tolerance(dtype))

    def test_two_results(self):
        host, device = sample(np.float32)
        for result, expected in zip(clmath.frexp(device), np.frexp(host), strict=True):
            assert_array_equal(result.get(), expected)

    def test_complex(self):
        host, device = sample(np.complex128, -3, 3)
        assert_allclose(clmath.exp(device).get(), np.exp(host), tolerance(np.float64))


class Reduction(Case):
    def test_builtin(self):
        host, device = sample(np.int32)
        self.assertEqual(array.sum(device).get(), host.sum())
        self.assertEqual(array.min(device).get(), host.min())
        host, device = sample(np.float32)
        self.assertEqual(array.max(device).get(), host.max())

    def test_dot(self):
        for dtype in (np.float64, np.complex128):
            host, device = sample(dtype, 1, 2)
            assert_allclose(array.vdot(device, device).get(), np.vdot(host, host), 1e-12)

    def test_own_kernel(self):
        host, device = sample(np.int32)
        kernel = reduction.ReductionKernel(CONTEXT, np.int64, "0", "a + b", "(long)x[i] * i", "const int *x")
        self.assertEqual(kernel(device).get(), host @ np.arange(COUNT))


class Scan(Case):
    def test_inclusive(self):
        host, device = sample(np.int32)
        assert_array_equal(array.cumsum(device).get(), host.cumsum())

    def test_exclusive(self):
        host, device = sample(np.int64)
        scan.ExclusiveScanKernel(CONTEXT, np.int64, "a + b", "0")(device)
        assert_array_equal(device.get(), host.cumsum() - host)

    def test_segmented(self):
        host, device = sample(np.int32, count=100_000)
        scan.GenericScanKernel(CONTEXT, np.int32, "int *x", input_expr="x[i]", neutral="0",
                               scan_expr="across_seg_boundary ? b : a + b", is_segment_start_expr="i % 1000 == 0",
                               output_statement="x[i] = item")(device)
        assert_array_equal(device.get(), host.reshape(-1, 1000).cumsum(1).ravel())

    def test_copy_if(self):
        host, device = sample(np.int32)
        kept, count, _ = algorithm.copy_if(device, "ary[i] > 300")
        assert_array_equal(kept.get()[: count.get()], host[host > 300])


class Sort(Case):
    def test_radix(self):
        host, device = sample(np.int32, 0, 65535)
        sort = algorithm.RadixSort(CONTEXT, "int *x", key_expr="x[i]", sort_arg_names=["x"])
        (result,), _ = sort(device, key_bits=16)
        assert_array_equal(result.get(), np.sort(host))

    def test_bitonic(self):
        host, device = sample(np.float32, count=4096)
        result, _ = bitonic_sort.BitonicSort(CONTEXT)(device)
        assert_array_equal(result.get(), np.sort(host))


class Random(Case):
    def test_distributions(self):
        for generator in (clrandom.PhiloxGenerator, clrandom.ThreefryGenerator):
            for dtype in (np.float32, np.float64):
                with self.subTest(generator=generator, dtype=dtype):
                    uniform = generator(CONTEXT, seed=5).uniform(QUEUE, COUNT, dtype).get()
                    assert_allclose(np.histogram(uniform, 10, (0, 1))[0], COUNT / 10, 0.05)
                    normal = generator(CONTEXT, seed=5).normal(QUEUE, COUNT, dtype).get()
                    assert_allclose([normal.mean(), normal.std()], [0, 1], atol=0.02)

    def test_philox_bits(self):
        source = """#include <pyopencl-random123/philox.cl>
            kernel void blocks(global philox4x32_ctr_t *out) {
                philox4x32_ctr_t counter = {{get_global_id(0), 0, 0, 0}};
                philox4x32_key_t key = {{42, 7}};
                out[get_global_id(0)] = philox4x32(counter, key);
            }"""
        out = array.empty(QUEUE, (1000, 4), np.uint32)
        cl.Program(CONTEXT, source).build().blocks(QUEUE, (1000,), None, out.data)
        assert_array_equal(out.get(), [philox((i, 0, 0, 0), (42, 7)) for i in range(1000)])


class BinaryCache(Case):
    def test_second_build_loads_the_binary(self):
        source = "kernel void triple(global int *x) { x[get_global_id(0)] *= 3; }"
        with tempfile.TemporaryDirectory() as folder:
            for was_cached in (False, True):
                program = cl.Program(CONTEXT, source).build(cache_dir=folder)
                self.assertEqual(program._build_duration_info[1], was_cached)
                self.assertEqual(len(list(Path(folder).glob("*/binary"))), 1)
                host, device = sample(np.int32)
                program.triple(QUEUE, host.shape, None, device.data)
                assert_array_equal(device.get(), 3 * host)


if __name__ == "__main__":
    with CACHE:
        unittest.main()
