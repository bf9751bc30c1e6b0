"""Object files for the target that EMULATE_TARGET names: what they hold, and how their entry points behave."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from harness import CommandTest

HERE = Path(__file__).resolve().parent
TARGET = os.environ["EMULATE_TARGET"]
TOOLS = ["clang-19", "opt-19", "llc-19", "ld.lld-19", "llvm-objdump-19", f"qemu-{TARGET}"]
BAD_LAUNCH, FAULT = 3, 4
MODULE = "module &m:1:0:$full:$large:$default;\n"


def piglit_tests(source):
    """The [test] sections of a file of tests/cases, as lists of (key, words), after those of [config]."""
    config, *tests = source.split("!*/")[0].replace("\\\n", " ").split("[test]")
    return [[(key, rest.split()) for key, rest in re.findall(r"^(\w+):(.*)", config + t, re.M)] for t in tests]


def piglit_value(words):
    """An integer or an array, and how many ULP it may be off."""
    if words[0] != "buffer":
        return int(words[1], 0), 0
    name, count = re.fullmatch(r"(\w+)\[(\d+)]", words[1]).groups()
    numbers, _, tolerance = " ".join(words[2:]).removeprefix("repeat").partition("tolerance")
    if numbers == "NULL":
        return 0, 0
    read = (
        (lambda w: float.fromhex(w) if "x" in w else float(w)) if name in ("float", "double") else lambda w: int(w, 0)
    )
    dtype = {"int": "int32", "uint": "uint32", "float": "float32", "double": "float64"}[name]
    array = np.resize(np.array([read(word) for word in numbers.split()]).astype(dtype), int(count))
    return array, int(tolerance.split()[0]) if tolerance else 0


class ObjectTest(CommandTest):
    def emulate(self, source, grid, group, *arguments, status=0, kernel="k"):
        """Arrays among the arguments get their results."""
        path = Path("k.hsail" if source.startswith("module ") else "k.cl")
        path.write_text(source)
        arrays = {id(a): a for a in arguments if isinstance(a, np.ndarray)}
        for name, array in arrays.items():
            array.tofile(str(name))
        words = [f"@{id(a)}" if id(a) in arrays else str(a) for a in arguments]
        result = subprocess.run(
            [HERE / "emulate", TARGET, path, kernel, str(grid), str(group), *words],
            env=os.environ | {"EMULATE_KEEP": "k.o"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        for name, array in arrays.items():
            array[...] = np.fromfile(str(name), array.dtype).reshape(array.shape)

    def check_case(self, source, test):
        settings = dict(test)
        inputs = {int(words[0]): piglit_value(words[1:])[0] for key, words in test if key == "arg_in"}
        outputs = {int(words[0]): piglit_value(words[1:]) for key, words in test if key == "arg_out"}
        arguments = {i: np.full_like(array, 77) for i, (array, _) in outputs.items()} | inputs
        grid, group = (
            ",".join(settings[key][: int(settings["dimensions"][0])]) for key in ("global_size", "local_size")
        )
        self.emulate(source, grid, group, *(arguments[i] for i in sorted(arguments)), kernel=settings["kernel_name"][0])
        self.assertTrue(outputs)
        for i, (expected, ulp) in outputs.items():
            if ulp:
                np.testing.assert_array_max_ulp(arguments[i], expected, ulp)
            else:
                np.testing.assert_array_equal(arguments[i], expected)

    def test_cases(self):
        cases = sorted((HERE.parent / "cases").glob("*.cl"))
        self.assertTrue(cases)
        for case in cases:
            for test in piglit_tests(case.read_text()):
                with self.subTest(case=case.stem, test=dict(test)["name"]):
                    self.check_case(case.read_text(), test)

    def test_vector_instructions_compute_the_result(self):
        a, b = np.arange(100, dtype="int32"), np.full(100, 150, "int32")
        source = """kernel void k(global int *a, global int *b)
                    { int i = get_global_id(0); b[i] = max(a[i] + b[i], 200); }"""
        self.emulate(source, 100, 16, a, b)
        np.testing.assert_array_equal(b, np.maximum(a + 150, 200))
        features = {"hexagon": "+hvxv66,+hvx-length128b", "riscv64": "+v"}[TARGET]
        code = subprocess.check_output(["llvm-objdump-19", "-d", f"--mattr={features}", "k.o"], text=True)
        expected = {
            "hexagon": [r"vmem\(", r"vadd\(v\d+\.w", r"vmax\(v\d+\.w"],
            "riscv64": [r"vle32\.v", r"vadd\.vv", r"vmax\.v"],
        }
        for pattern in expected[TARGET]:
            self.assertRegex(code, pattern)

    def test_each_lane_obeys_its_own_bit_of_a_mask(self):
        a, b = np.arange(32, dtype="int32")[::-1].copy(), np.zeros(32, "int32")
        source = """kernel void k(global int *a, global int *b)
                    { int x = a[get_global_id(0)]; if (x & 2) b[x] = 1; }"""
        self.emulate(source, 32, 16, a, b)
        np.testing.assert_array_equal(b, np.arange(32) >> 1 & 1)

    def test_idle_lanes_keep_off_the_pages_at_both_ends(self):
        # The last lanes of 64 KiB, and the first of the same buffer, have such a page beside them.
        types = {"char": "int8", "short": "int16", "int": "int32", "long": "int64"}
        buffers = [(np.arange(65536) % 101).astype("int8").view(dtype) for dtype in types.values()]
        expected = [buffer.copy() for buffer in buffers]
        for buffer in expected:
            buffer[:13] += 1
            buffer[-5:] += 1
        parameters = ", ".join(f"global {name} *{name}s" for name in types)
        body = "".join(
            f"if (i >= 3) {name}s[i - 3]++; if (i < 5) {name}s[65536 / sizeof({name}) - 5 + i]++;" for name in types
        )
        self.emulate(f"kernel void k({parameters}) {{ int i = get_local_id(0); {body} }}", 16, 16, *buffers)
        for found, wanted in zip(buffers, expected, strict=True):
            np.testing.assert_array_equal(found, wanted)

    def test_one_object_runs_whole_and_partial_groups_in_three_dimensions(self):
        out = np.zeros((3, 5, 21), "int32")
        source = """kernel void k(global int *out) {
                        size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
                        out[row * get_global_size(0) + get_global_id(0)] +=
                            get_group_id(0) + 10 * get_group_id(1) + 100 * get_group_id(2) + 1000 * get_work_dim();
                    }"""
        self.emulate(source, "21,5,3", "8,2,2", out)
        z, y, x = np.indices(out.shape)
        np.testing.assert_array_equal(out, x // 8 + 10 * (y // 2) + 100 * (z // 2) + 3000)

    def test_variables_hold_addresses_and_last_between_launches(self):
        out = np.zeros(2, "int32")
        source = (
            MODULE
            + """global_u32 &counts[3] = u32[](5, 6, 7);
            global_u64 &holder;
            pragma "halyard.address", &holder, 0, &counts, 4;
            prog kernel &k(kernarg_u64 %out) {
                ld_global_u64 $d0, [&holder];
                atomic_add_global_rlx_system_u32 $s0, [$d0], 10;
                ld_global_u32 $s1, [&counts][4];
                ld_kernarg_u64 $d1, [%out];
                st_v2_global_u32 ($s0, $s1), [$d1];
                ret;
            };"""
        )
        self.emulate(source, 1, 1, out, "next", out)
        np.testing.assert_array_equal(out, [16, 26])

    def test_generic_pointers_keep_both_halves_through_a_choice(self):
        Path("generic.cl").write_text("""
            global int table[4] = {5, 6, 7, 8};
            global int *global last = table + 3;
            __attribute__((noinline)) int get(int *p, long i) { return p[i]; }
            kernel void k(global int *out, int n) {
                int i = get_global_id(0), own[8];
                local int shared[64];
                for (int j = 0; j < 8; j++)
                    own[j] = i * j + n;
                shared[get_local_id(0)] = 3 * i;
                barrier(CLK_LOCAL_MEM_FENCE);
                int *p = i % 3 == 0 ? (int *)own + 7 : i % 3 == 1 ? (int *)shared + 63 : (int *)last;
                out[i] = get(p, -(i & 3)) + (to_local(p) != 0) * 1000 + (to_private(p) != 0) * 10000 +
                         (to_global(p) != 0) * 100000;
            }""")
        self.halyard("compile generic.cl -cl-std=CL2.0 -o generic.hsail")
        out, i = np.zeros(128, "int32"), np.arange(128)
        self.emulate(Path("generic.hsail").read_text(), 128, 64, out, 2)
        by_space = [10002 + i * (7 - i % 4), 1000 + 3 * ((i | 63) - i % 4), 100008 - i % 4]
        np.testing.assert_array_equal(out, np.choose(i % 3, by_space))

    def test_division_that_llvm_leaves_undefined(self):
        least = np.iinfo("int32").min
        a, b = np.array([least, 7, 7, -9] * 4, "int32"), np.array([-1, 0, -1, 2] * 4, "int32")
        source = """kernel void k(global int *a, global int *b) {
                        int i = get_global_id(0), divisor = b[i];
                        a[i] /= divisor;
                        b[i] = divisor == 0 ? 100 : divisor == -1 ? 200 : 300;
                    }"""
        self.emulate(source, 16, 16, a, b)
        np.testing.assert_array_equal(a[[0, 2, 3]], [least, -7, -4])
        np.testing.assert_array_equal(b[:4], [200, 100, 200, 300])

    def test_statuses(self):
        source = (
            MODULE
            + """prog kernel &k(kernarg_u64 %out) {
                activelanecount_u32_b1 $s0, 1;
                workgroupid_u32 $s1, 0;
                cmp_lt_b1_u32 $c0, $s1, 2;
                cbr_b1 $c0, @fine;
                debugtrap_u32 1;
            @fine:
                ld_kernarg_u64 $d0, [%out];
                st_global_u32 $s0, [$d0];
                ret;
            };"""
        )
        out = np.zeros(1, "int32")
        self.emulate(source, 32, 16, out)
        self.assertEqual(out[0], 16)
        self.emulate(source, 48, 16, out, status=FAULT)
        self.emulate(source, 20, 16, out, status=BAD_LAUNCH)
        self.emulate(source, 1 << 30, 16, out, status=BAD_LAUNCH)

    def test_text_needs_no_llvm(self):
        self.halyard(f"finalize copy.hsail --target {TARGET} -o copy.ll", PATH="/nowhere")
        self.assertIn('define i32 @"hy_run_copy"', Path("copy.ll").read_text())
        self.halyard(f"finalize copy.hsail --target {TARGET} -o copy.o", 1, "neither opt-19 nor opt", PATH="/nowhere")
        Path("opt").symlink_to(shutil.which("false"))
        self.halyard(f"finalize copy.hsail --target {TARGET} -o copy.o", 1, "opt failed", PATH=os.getcwd())
        self.assertFalse(Path("copy.o").exists())

    def test_refusals(self):
        for source, options, words in [
            ("prog kernel &k() { clock_u64 $d0; st_global_u64 $d0, [8]; ret; };", "", "reads the system clock"),
            ('extension "IMAGE"; prog kernel &k(kernarg_roimg %i) { ret; };', "", "takes an image"),
            ("prog kernel &k() { ret; };", "--grid 1073741824", "2^30"),
            ("prog kernel &k() { ret; };", "--kernel other", "no kernel 'other'"),
        ]:
            with self.subTest(words):
                Path("k.hsail").write_text(MODULE + source)
                self.halyard(f"finalize k.hsail --target {TARGET} -o k.o {options}", 1, words)


if __name__ == "__main__":
    for tool in TOOLS:
        if not shutil.which(tool):
            print(f"skipped: {tool} is missing")
            sys.exit(77)
    unittest.main()
