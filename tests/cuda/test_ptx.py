"""What the PTX looks like, why a driver is refused, and that gpu_yardstick notices a wrong result."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
PREPARED = BUILD / "tests/cuda/prepared"
SMALL = BUILD / "bench/small/kernels"
TESTS = Path(__file__).parents[1]


def yardstick(*words, **settings):
    command = [BUILD / "bench/gpu_yardstick", *words]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)


def ptx_of(name):
    with tempfile.TemporaryDirectory() as folder:
        yardstick("-d", "cuda", "-n", "0", PREPARED, SMALL / f"{name}.cl", STAND_IN_PTX=folder).check_returncode()
        return min(Path(folder).iterdir()).read_text()


class Code(unittest.TestCase):
    def test_arguments_are_parameters_and_the_block_is_stated(self):
        ptx = ptx_of("saxpy")
        self.assertIn(".reqntid 256", ptx)
        self.assertEqual(len(re.findall(r"ld\.param.*\[kernarg", ptx)), 5)
        self.assertEqual(ptx.count("ld.global"), 2)

    def test_vectors_move_whole(self):
        self.assertEqual(re.findall(r"(?:ld|st)\.global\S*", ptx_of("particles")),
                         2 * ["ld.global.v4.b32"] + 2 * ["st.global.v4.b32"])

    def test_barriers_are_aligned_and_need_no_fence(self):
        ptx = ptx_of("reduce")
        self.assertEqual(ptx.count("barrier.sync.aligned"), 2)
        self.assertNotIn("fence", ptx)

    def test_dot_products_come_in_batches(self):
        self.assertGreaterEqual(ptx_of("dot_int8").count("dp4a.s32.s32"), 16 + 1)

    def test_short_loops_are_written_out(self):
        self.assertEqual(ptx_of("sgemm_blocked").count("fma.rn.f32"), 16 * 16)

    def test_every_float_operation_names_its_rounding(self):
        roundings = re.findall(r"\t(?:add|sub|mul|div|fma|sqrt)(\S*)\.f32", ptx_of("black_scholes"))
        self.assertEqual(set(roundings), {".rn"})


class Yardstick(unittest.TestCase):
    def test_an_unusable_driver_says_why(self):
        for model, reason in ("old", "compute capability is below 7.0"), ("absent", "no CUDA-capable device"):
            result = yardstick("-d", "cuda", PREPARED, SMALL / "saxpy.cl", STAND_IN_CUDA=model)
            self.assertEqual(result.returncode, 1)
            self.assertIn(reason, result.stdout)

    def test_no_gpu_is_no_failure(self):
        result = yardstick(PREPARED, SMALL / "saxpy.cl", STAND_IN_CUDA="absent", VK_ICD_FILENAMES="none.json",
                           VK_DRIVER_FILES="none.json")
        self.assertEqual(result.returncode, 0)
        self.assertIn("No GPU is present", result.stdout)

    def test_a_gpu_that_cannot_be_used_is_a_failure(self):
        result = yardstick(PREPARED, SMALL / "saxpy.cl", STAND_IN_CUDA="old", VK_ICD_FILENAMES="none.json",
                           VK_DRIVER_FILES="none.json")
        self.assertEqual(result.returncode, 1)
        self.assertIn("cuda:0 FAILED to open", result.stdout)

    def test_a_wrong_result_fails(self):
        with tempfile.TemporaryDirectory() as folder:
            case = Path(folder) / "names-shared-with-libc.cl"
            case.write_text((TESTS / "cases" / case.name).read_text().replace(" 22 25", " 22 26"))
            result = yardstick("-d", "cuda", PREPARED, case)
        self.assertEqual(result.returncode, 1)
        self.assertIn("0 right, 0 skipped, 1 wrong", result.stdout)

    def test_a_rival_must_be_right_too(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(PREPARED / "saxpy.brig", folder)
            (Path(folder) / "saxpy.nvcc.ptx").write_text(".visible .entry saxpy() { ret; }")
            result = yardstick("-d", "cuda", "-n", "1", folder, SMALL / "saxpy.cl")
        self.assertEqual(result.returncode, 1)
        self.assertIn("nvcc's result is WRONG", result.stdout)


if __name__ == "__main__":
    unittest.main()
