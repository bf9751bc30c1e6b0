"""Parts of a grid that a kernel's first tests rule out are skipped, and no others."""

from pathlib import Path

import numpy as np
from harness import CommandTest

X, Y, Z = 2050, 301, 5
LIVE = {
    "x < n": lambda x, y, z, n: x < n,
    "y >= 100 && z < 4": lambda x, y, z, n: (y >= 100) & (z < 4),
    "x <= 3 * y || z > 3": lambda x, y, z, n: (x <= 3 * y) | (z > 3),
    "(z * 301 + y) * 2050 + x > 2000000 + n": lambda x, y, z, n: (z * Y + y) * X + x > 2000000 + n,
    "y + n < 0": lambda x, y, z, n: y + n < 0,
    "(uint)y * 30000000u < 1000000000u": lambda x, y, z, n: y * 30000000 % 2**32 < 1000000000,
    "(long)(int)((uint)y * 10000000u) < n": lambda x, y, z, n: (y * 10000000).astype("i4") < n,
    "(uint)(y + n) < 50": lambda x, y, z, n: (y + n >= 0) & (y + n < 50),
}

KERNEL = """kernel void k{number}(global uchar *out, int n)
{{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if ({test})
        out[(z * 301 + y) * 2050 + x] = 1;
}}
"""


class Guards(CommandTest):
    def test_exactly_the_live_work_items_run(self):
        Path("k.cl").write_text("".join(KERNEL.format(number=i, test=test) for i, test in enumerate(LIVE)))
        z, y, x = np.indices((Z, Y, X))
        for number, (test, is_live) in enumerate(LIVE.items()):
            for n in (-200, 700):
                line = f"run k.cl --kernel k{number} --grid {X},{Y},{Z} out=out:{Z}x{Y}x{X}:out.npy n={n}"
                self.halyard(line, HALYARD_THREADS="1")
                np.testing.assert_array_equal(np.load("out.npy"), is_live(x, y, z, n), f"{test}, n = {n}")

    def test_a_grid_too_large_to_visit_ends(self):
        Path("k.cl").write_text(
            "kernel void k(global int *out, ulong n) "
            "{ if (get_global_id(1) < n && get_global_id(0) < n) atomic_inc(out); }"
        )
        self.halyard("run k.cl --grid 4000000000,1000000 out:1:out.npy 30")
        self.assertEqual(np.load("out.npy")[0], 900)
