"""Usage, `compile`, `finalize`, `devices` and code objects."""

from pathlib import Path

import numpy as np
from harness import COPY, CommandTest


class Usage(CommandTest):
    def test_help_and_version(self):
        self.assertRegex(self.halyard("--version").stdout, r"^halyard \d+\.\d+\.\d+\n$")
        for command in "compile", "finalize", "run", "devices":
            self.assertIn(f"halyard {command}", self.halyard("--help").stdout)
            self.assertIn(f"halyard {command}", self.halyard(f"{command} --help").stdout)

    def test_bad_usage(self):
        for line, phrase in {
            "": "no command",
            "fly": "'fly'",
            "devices all": "'all'",
            "compile -o a.brig": "no input",
            "compile copy.hsail": "-o",
            "compile copy.hsail -o": "needs a value",
            "compile copy.hsail -o a.exe": ".brig",
            "compile copy.hsail more.hsail -o a.brig": "'more.hsail'",
            "compile copy.hsail -o a.brig --fast": "'--fast'",
            "compile copy.hsail -o a.brig -DX": "'-DX'",
            "finalize copy.hsail": "--show-asm",
            "finalize copy.hsail -o a --target z80": "'z80'",
            "finalize copy.hsail -o a --target x86-avx2 --local 0": "'0'",
            "run copy.hsail": "--grid",
            "run copy.hsail --grid 1,2,3,4": "'1,2,3,4'",
            "run copy.hsail --grid -1": "'-1'",
            "run copy.hsail --grid 4 --local 2,2": "dimensions",
        }.items():
            with self.subTest(line):
                self.halyard(line, 2, phrase)

    def test_devices_and_settings(self):
        shown = self.halyard("devices", HALYARD_DEVICE="interp", HALYARD_THREADS="7").stdout
        self.assertRegex(shown, r"^interp: (.|\n)*compute units +7\n")
        self.assertRegex(shown, r"kind +CPU\n(.|\n)*kernels see +all of the host's memory\n")
        self.assertNotIn("lacks", shown)
        self.assertRegex(self.halyard("devices", HALYARD_DEVICE="").stdout, r"\bvulkan(:\d+)?\b")
        checked = "run copy.hsail --check --grid 1 null null"
        self.halyard(checked, 1, "checked on 'cpu' and 'interp', not on 'vulkan", HALYARD_DEVICE="vulkan")
        self.halyard(checked, 1, "null pointer", HALYARD_DEVICE="vulkan,interp")
        self.halyard("devices", 1, ["'cuda:99'", "note: "], HALYARD_DEVICE="interp,cuda:99")
        for name, value in ("DEVICE", "abacus"), ("CPU", "sse"), ("THREADS", "0"), ("THREADS", "2x"):
            self.halyard("devices", 1, [f"HALYARD_{name}", value], **{f"HALYARD_{name}": value})


class Compile(CommandTest):
    def test_text_and_brig_convert_to_each_other(self):
        self.halyard("compile copy.hsail -o one.BRIG")
        self.halyard("compile one.BRIG -o one.hsail")
        self.halyard("compile one.hsail -o two.brig")
        self.assertTrue(Path("one.BRIG").read_bytes().startswith(b"HSA BRIG"))
        self.assertEqual(Path("one.BRIG").read_bytes(), Path("two.brig").read_bytes())

    def test_an_error_names_its_line_and_leaves_the_old_output(self):
        Path("bad.hsail").write_text(COPY.replace("ret;", "fly;"))
        Path("bad.cl").write_text("kernel void k(global int *p)\n{\n    *p = nothing;\n}\n")
        Path("bad.brig").write_text("text")
        Path("out.brig").write_text("old")
        self.halyard("compile bad.hsail -o out.brig", 1, "bad.hsail:11:5: error:")
        self.halyard("compile bad.cl -o out.brig", 1, "bad.cl:3:10: error:")
        self.halyard("compile bad.cl -o out.brig -cl-nonsense", 2, "-cl-nonsense")
        self.halyard("compile bad.brig -o out.brig", 1, "bad.brig")
        self.halyard("compile absent.cl -o out.brig", 1, "absent.cl")
        self.halyard("compile copy.hsail -o absent/out.brig", 1, "absent/out.brig")
        self.assertEqual(Path("out.brig").read_text(), "old")


class Finalize(CommandTest):
    def test_it_shows_the_ir_and_the_instructions(self):
        for target in "x86-avx512", "x86-avx2":
            text = self.halyard(f"finalize copy.hsail --target {target} --local 64 --show-asm").stdout
            self.assertIn(f"kernel copy for {target}", text)
            self.assertRegex(text, r"mm\d(.|\n)*ret\n")
        self.assertIn("store", self.halyard("finalize copy.hsail --target x86-avx2 --show-ir").stdout)
        self.halyard("finalize copy.hsail --target x86-avx2 --show-ir --kernel other", 1, "'other'")

    def test_the_help_and_the_error_name_every_target(self):
        cpus = ["x86-avx2", "x86-avx512", "arm64", "arm64-v8.2"]
        others = ["spirv", "ptx", "amdgcn-gfxNNN", "hexagon", "riscv64"]
        self.halyard("finalize copy.hsail -o a --target z80", 2, cpus + others)
        self.halyard("explain copy.hsail --target z80", 2, "must be x86-avx2, x86-avx512, arm64 or arm64-v8.2, not")
        shown = self.halyard("finalize --help").stdout
        self.assertEqual([name for name in cpus + others if name not in shown], [])

    def test_code_for_a_gpu_is_the_plain_file(self):
        Path("two.hsail").write_text(COPY + COPY.split("\n", 1)[1].replace("&copy", "&again"))
        shown = self.halyard("finalize two.hsail --target ptx --show-asm -o two.ptx").stdout
        self.assertEqual(shown, Path("two.ptx").read_text())
        self.assertRegex(shown, r"\.version (.|\n)*\.entry hy_copy(.|\n)*\.entry hy_again")
        self.halyard("finalize two.hsail --target spirv --kernel again --local 8,4 -o one.spv")
        words = np.fromfile("one.spv", "<u4")
        self.assertEqual(words[0], 0x07230203)
        self.assertIn(np.array([17, 32, 1, 1], "<u4").tobytes(), words.tobytes())  # LocalSize
        self.halyard("finalize two.hsail --target spirv -o two.spv", 1, "--kernel")
        self.halyard("finalize two.hsail --target ptx --kernel other -o a", 1, "'other'")
        self.halyard("finalize two.hsail --target ptx --local 64,64 -o a", 1, "1024")
        self.halyard("finalize two.hsail --target ptx --grid 64 -o a", 2, "--grid")
        self.halyard("finalize copy.hsail --target spirv --show-asm", 2, "spirv-dis")
        self.halyard("explain copy.hsail --target ptx", 2, "'ptx'")

    def test_images_are_vectorised_but_cannot_be_given(self):
        Path("image.hsail").write_text("""module &m:1:0:$full:$large:$default; extension "IMAGE";
            prog kernel &k(kernarg_rwimg %picture) {
                ld_kernarg_rwimg $d0, [%picture];
                workitemabsid_u32 $s4, 0;
                workitemabsid_u32 $s5, 1;
                ldimage_v4_2d_f32_rwimg_u32 ($s0, $s1, $s2, $s3), $d0, ($s4, $s5);
                stimage_v4_2d_f32_rwimg_u32 ($s3, $s2, $s1, $s0), $d0, ($s4, $s5);
                ret;
            };""")
        text = self.halyard("finalize image.hsail --target x86-avx512 --show-ir").stdout
        self.assertRegex(text, r"i32x16 = load .*\[global \+192, 4 bytes\]")  # the last quarter of 16 float4 texels
        self.assertNotIn("scatter", text)
        self.halyard("run image.hsail --grid 1 null", 1, ["'picture'", "only through OpenCL"])

    def run_copy(self, module, size, **variables):
        """Returns the time that went to generating code."""
        np.save("in.npy", np.arange(size).astype("u1"))
        line = f"run {module} --time --grid {size} --local 64 in.npy out:uint8:{size}:out.npy"
        times = self.halyard(line, **variables).stderr
        np.testing.assert_array_equal(np.load("out.npy"), np.load("in.npy"))
        return float(times.split("finalize")[1].split()[0])

    def test_a_code_object_runs_as_it_is_or_is_regenerated(self):
        if "x86-" not in self.halyard("devices").stdout:
            self.skipTest("this processor has no back end")
        self.halyard("finalize copy.hsail --target x86-avx2 --grid 1000 --local 64 -o avx2.hco")
        self.halyard("finalize copy.hsail --target x86-avx512 --grid 1000 --local 64 -o avx512.hco")
        self.assertEqual(self.run_copy("avx2.hco", 1000, HALYARD_CPU="avx2"), 0)
        self.assertGreater(self.run_copy("avx512.hco", 1000, HALYARD_CPU="avx2"), 0)
        self.run_copy("avx2.hco", 77, HALYARD_CPU="avx2")
        self.run_copy("avx2.hco", 77, HALYARD_DEVICE="interp")

    def test_a_damaged_code_object_is_refused(self):
        self.halyard("finalize copy.hsail --target x86-avx2 -o good.hco")
        self.halyard("compile good.hco -o inside.hsail")
        self.assertIn("&copy", Path("inside.hsail").read_text())
        good = Path("good.hco").read_bytes()
        for at in 12, 16, 24, 40, 70, 100, len(good) - 1:
            for damaged in good[:at], good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]:
                Path("bad.hco").write_bytes(damaged)
                self.halyard("run bad.hco --grid 1 null null", 1, ["bad.hco", "damaged"])
        Path("later.hco").write_bytes(good[:8] + b"\3" + good[9:])
        self.halyard("run later.hco --grid 1 null null", 1, "version 3")
