"""spirv-val accepts our modules, each asks only for what its device has, and what it lacks is refused by name."""

import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
HEADER = "module &m:1:0:$full:$large:$default;"

# Shader and PhysicalStorageBufferAddresses; then Float64, ShaderClockKHR, GroupNonUniformBallot and ...Shuffle.
CAPABILITIES = {"none": {1, 5347}, "doubles": {1, 5347, 10, 5055, 64, 65}}

CALLER = """prog kernel &k(kernarg_u64 %out) { workitemabsid_u32 $s0, 0;
{ arg_u32 %r; arg_u32 %a; st_arg_u32 $s0, [%a]; call &answer(%r)(%a); ld_arg_u32 $s1, [%r]; }
ld_kernarg_u64 $d0, [%out]; st_global_u32 $s1, [$d0]; ret; };"""

DOUBLES = "doubles (shaderFloat64)"
LONG_ATOMICS = "64-bit atomics (shaderBufferInt64Atomics)"
GROUP_LONG_ATOMICS = "64-bit atomics on group memory (shaderSharedInt64Atomics)"

# Code that leaves a result in $s0 or $d0, and what a device with no features misses for it.
SAMPLES = [
    ("div_s64 $d0, $d1, $d2; rem_u64 $d0, $d0, $d1; mulhi_s64 $d0, $d0, $d2; rem_s32 $s0, $s1, $s2;", None),
    ("popcount_u32_b64 $s0, $d1; firstbit_u32_u64 $s1, $d2; lastbit_u32_u64 $s2, $d1; shl_u64 $d0, $d1, $s2;", None),
    ("div_f32 $s0, $s1, $s2; sqrt_f32 $s0, $s0; fma_f32 $s0, $s0, $s1, $s2; nrsqrt_f32 $s0, $s0;", None),
    ("cvt_up_f16_f32 $s0, $s1; add_f16 $s0, $s0, $s2; cvt_f32_s64 $s1, $d1; cvt_s64_f32 $d0, $s1;", None),
    ("ld_global_s16 $s0, [$d1]; st_global_u8 $s0, [$d2]; st_global_u64 $d1, [$d2]; st_group_u32 $s1, [$s2];", None),
    (
        "stof_group_u64_u32 $d0, $s1; stof_private_u64_u32 $d3, $s1; cmov_b64 $d0, $c0, $d0, $d3; ld_u64 $d0, [$d0];",
        None,
    ),
    ("atomic_wrapinc_global_scar_agent_u32 $s0, [$d1], $s1; atomic_ld_group_scacq_wg_b32 $s0, [$s0];", None),
    ("activelanemask_v4_b64_b1 ($d0, $d1, $d2, $d3), $c0; activelanepermute_b32 $s0, $s1, $s2, 0, 0;", None),
    ("cvt_f64_f32 $d3, $s1; ld_global_f64 $d4, [$d1]; cmov_b64 $d0, $c0, $d3, $d4; st_global_f64 1.5, [$d2];", None),
    ("wavebarrier; debugtrap_u32 $s1;", None),
    ("div_f64 $d0, $d1, $d2; sqrt_f64 $d0, $d0; fma_f64 $d0, $d0, $d1, $d2; cvt_f32_f64 $s0, $d0;", DOUBLES),
    ("add_up_f32 $s0, $s1, $s2;", DOUBLES),
    ("clock_u64 $d0;", "a clock (shaderDeviceClock)"),
    ("atomic_max_global_rlx_agent_s64 $d0, [$d1], $d2;", LONG_ATOMICS),
    ("atomic_add_group_rlx_wg_u64 $d0, [$s1], 1; atomic_add_group_rlx_wg_u32 $s0, [$s2], 1;", GROUP_LONG_ATOMICS),
]


def sample_kernel(code):
    """The code is on line 3."""
    return f"""{HEADER} prog kernel &k(kernarg_u64 %p) {{ ld_kernarg_u64 $d9, [%p]; laneid_u32 $s9;
ld_v3_global_align(8)_u64 ($d0, $d1, $d2), [$d9]; ld_v3_global_u32 ($s0, $s1, $s2), [$d9]; cmp_lt_b1_u32 $c0, $s9, $s1;
{code}
st_global_align(8)_u64 $d0, [$d9]; st_global_align(4)_u32 $s0, [$d9+8]; ret; }};"""


def capabilities(module):
    words = struct.unpack(f"<{len(module) // 4}I", module)[5:]
    count = next(i for i in range(0, len(words), 2) if words[i] != 2 << 16 | 17)
    return set(words[1:count:2])


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


class Modules(unittest.TestCase):
    def finalize(self, text, features):
        """Validates each module, and returns the errors."""
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "k.hsail")
            source.write_text(text)
            done = run(BUILD / "tests/bin/spirv_modules", features, source, folder)
            modules = list(Path(folder).glob("*.spv"))
            self.assertIn(done.returncode, (0, 1), done.stderr)
            self.assertTrue(modules or done.returncode)
            for module in modules:
                verdict = run("spirv-val", "--target-env", "vulkan1.2", module)
                self.assertEqual((verdict.returncode, verdict.stdout + verdict.stderr), (0, ""))
                if features in CAPABILITIES:
                    self.assertLessEqual(capabilities(module.read_bytes()), CAPABILITIES[features])
            return done.stderr

    def check(self, name, text, excuses=()):
        for features in ("all", "none"):
            with self.subTest(name=name, features=features):
                for error in self.finalize(text, features).splitlines():
                    self.assertTrue(features == "none" and any(excuse in error for excuse in excuses), error)

    def test_opencl_kernels(self):
        sources = [*ROOT.glob("bench/kernels/*.cl"), *ROOT.glob("tests/cases/*.cl")]
        self.assertGreater(len(sources), 25)
        with tempfile.TemporaryDirectory() as folder:
            text = Path(folder, "k.hsail")
            for source in sources:
                subprocess.run([BUILD / "bin/halyard", "compile", source, "-o", text], check=True)
                self.check(source.name, text.read_text(), [DOUBLES] if "double" in source.read_text() else [])

    def test_programs(self):
        for name in ("barriers", "fibonacci", "frames", "images", "indirect", "lanes", "polling_lanes"):
            self.check(name, HEADER + (ROOT / f"tests/opcodes/programs/{name}.hsail").read_text() + CALLER)

    def test_random_kernels(self):
        for seed in range(1, 21):
            text = run(BUILD / "tests/bin/random_kernels", "--print", str(seed)).stdout
            self.check(f"seed {seed}", text, [DOUBLES, "64-bit atomics"])

    def test_full_sub_groups_give_work_items_their_ids(self):
        sources = {"all": {"SubgroupId", "SubgroupLocalInvocationId"}, "none": {"LocalInvocationId"}}
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "k.hsail")
            source.write_text(sample_kernel("mov_b32 $s0, $s9;"))
            for features, wanted in sources.items():
                run(BUILD / "tests/bin/spirv_modules", features, source, folder).check_returncode()
                built_ins = re.findall(r"BuiltIn (\w+Id)", run("spirv-dis", Path(folder, "k.spv")).stdout)
                self.assertEqual(set(built_ins), wanted)

    def test_samples_and_refusals(self):
        for code, missing in SAMPLES:
            with self.subTest(code=code):
                text = sample_kernel(code)
                self.assertEqual(self.finalize(text, "all"), "")
                if missing not in (LONG_ATOMICS, GROUP_LONG_ATOMICS):
                    self.assertEqual(self.finalize(text, "doubles"), "")
                errors = self.finalize(text, "none")
                if missing:
                    self.assertIn(f"k.hsail:3:1: error: kernel 'k' needs {missing}, which this device lacks", errors)
                else:
                    self.assertEqual(errors, "")


if __name__ == "__main__":
    unittest.main()
