"""What the compiler makes of tensors. The argument is the halyard command."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HALYARD = sys.argv.pop()
EXAMPLES = Path(__file__).parents[2] / "examples"

KERNEL = """#include <halyard/tensor.h>
kernel void k(hy_tensor_arg(float, 2) a, hy_tensor_arg(const float, 2) in, global float *p) {{
    hy_local_tensor(s, float, 4, 6);
    {};
}}
"""

MISTAKES = {
    "hy_at(a, 1) = 0": "the number of indices is not the tensor's rank",
    "hy_at(hy_select(a, 0, 1), 1, 2) = 0": "the number of indices",
    "hy_at(hy_vectorize(a, (1, 4)), 0, 0) = 0": "the tensor is vectorized",
    "*p = hy_load_vector(2, hy_vectorize(a, (1, 4)), 0, 0).x": "the vector's length",
    "*p = hy_size(hy_tile(a, (0, 4), (0, 0)))": "must be positive",
    "*p = hy_dim(a, 2)": "no such axis",
    "*p = hy_size(hy_reshape(s, 5, 5))": "another number of elements",
    "*p = hy_size(hy_reshape(hy_transpose(s), 24))": "not contiguous",
    "*p = hy_size(hy_with_layout(s, HY_ROW_MAJOR(5, 5)))": "past the tensor's end",
    "*p = hy_size(hy_with_layout(s, hy_layout_make(HY_TUPLE(2, 2), hy_int(1))))": "the layout is impossible",
    "float x[3]; *p = hy_size(hy_tensor_over(x, 2, 2))": "larger than its storage",
    "*p = hy_size(hy_tensor_over(p, 2, 2))": "needs an array",
    "hy_block_copy(s, hy_tile(a, (4, 4), (0, 0)))": "different shapes",
    "hy_at(in, 0, 0) = 1": "read-only",
}


def compile_kernel(source: str) -> tuple[str, str]:
    """Gives the messages and the HSAIL."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cl").write_text(source)
        command = [HALYARD, "compile", "k.cl", "-o", "k.hsail"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        return done.stderr, Path(folder, "k.hsail").read_text() if done.returncode == 0 else ""


class Compiler(unittest.TestCase):
    def test_mistakes_are_errors_at_their_line(self) -> None:
        for statement, reason in MISTAKES.items():
            with self.subTest(statement):
                messages, hsail = compile_kernel(KERNEL.format(statement))
                self.assertRegex(messages, rf"k\.cl:4:\d+: error: .*{reason}")
                self.assertEqual(hsail, "")

    def test_views_leave_nothing_in_memory(self) -> None:
        sources = [(EXAMPLES / name).read_text() for name in ("10_transpose.cl", "11_matrix_product.cl")]
        sources.append(KERNEL.format("hy_tensor_fill(hy_distribute_by(s, HY_COL_MAJOR(2, 3), get_local_id(0)), 1)"))
        for source in sources:
            messages, hsail = compile_kernel(source)
            self.assertEqual(messages, "")
            self.assertIn("st_group", hsail)
            self.assertNotIn("private", hsail)


unittest.main()
