"""What the warp primitives become, in HSAIL and on x86-64."""

import itertools
import re
import tempfile
import unittest
from pathlib import Path

from command import halyard

TARGETS = {"x86-avx512": 16, "x86-avx2": 8}  # and the floats in a register


class Code(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def source(self, expression: str, warp: int) -> Path:
        path = self.folder / "kernel.cl"
        path.write_text(f"""#include <halyard/kernel.h>
            HY_REQUIRE_WARP({warp}) kernel void k(global float *p, global const uint *from) {{
                uint i = hy_global_idx().x;
                p[i] = {expression};
            }}""")
        return path

    def assembly(self, expression: str, warp: int, target: str) -> str:
        return halyard("finalize", self.source(expression, warp), "--target", target, "--show-asm")

    def test_shuffles_are_register_permutes(self) -> None:
        for (target, lanes), kind, amount in itertools.product(
            TARGETS.items(), ("idx", "up", "down", "xor"), ("3", "from[i]")
        ):
            with self.subTest(target=target, kind=kind, amount=amount):
                code = self.assembly(f"hy_shuffle_{kind}(p[i], {amount})", lanes, target)
                self.assertRegex(code, r"vperm(d|ps) ")
                self.assertNotRegex(code, "gather|scatter|vmovss")
                self.assertEqual(len(re.findall(r"vmov\w+ (?:\w+ ptr )?\[", code)), 1, "only p[i] is stored")

    def test_a_whole_warp_sums_in_log_steps(self) -> None:
        for target, lanes in TARGETS.items():
            code = self.assembly("hy_warp_sum(p[i])", lanes, target)
            steps = lanes.bit_length() - 1
            self.assertEqual((code.count("vperm"), code.count("vadd")), (steps, steps), code)

    def test_only_block_operations_take_local_memory(self) -> None:
        out = self.folder / "kernel.hsail"
        for scope, arrays in ("warp", 0), ("block", 1):
            halyard("compile", self.source(f"hy_{scope}_sum(p[i]) + hy_{scope}_max(i)", 32), "-o", out)
            self.assertIn("activelanepermute", out.read_text())
            self.assertEqual(out.read_text().count("group_u8"), arrays)

    def test_other_warp_sizes_are_refused(self) -> None:
        for warp in 4, 24, 128:
            with self.assertRaisesRegex(RuntimeError, f"kernel.cl:2: error: kernel 'k' requires a warp of {warp} "):
                self.assembly("0", warp, "x86-avx2")


if __name__ == "__main__":
    unittest.main()
