"""Halyard's own headers, as kernels see them from a moved install of the build folder in BUILD."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECK = """void __hy_static_error(constant char *reason);
static inline void require(bool holds, constant char *reason) { if (!holds) __hy_static_error(reason); }
static inline int halved(int n) { require(n % 2 == 0, "it is odd"); return n / 2; }
"""


class Headers(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        install = [os.environ["CMAKE"], "--install", os.environ["BUILD"], "--prefix", self.folder / "first"]
        subprocess.run(install, check=True, capture_output=True)
        self.prefix = (self.folder / "first").rename(self.folder / "moved prefix")
        self.header = next(self.prefix.rglob("halyard-hlc")).parent / "include/halyard/extra.h"

    def run_kernel(self, source: str, *options: str) -> str:
        """What it prints, or the errors."""
        (self.folder / "k.cl").write_text(source)
        command = [self.prefix / "bin/halyard", "run", "k.cl", "--grid", "3", "--local", "3", *options]
        environment = os.environ | {"HALYARD_CACHE_DIR": str(self.folder / "cache")}
        result = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        return result.stderr if result.returncode else result.stdout

    def test_found_without_options(self) -> None:
        source = '#include <halyard/kernel.h>\nkernel void k() { printf("%d", hy_block_sum(2)); }'
        self.assertEqual(self.run_kernel(source), "666")

    def test_cache_sees_changes(self) -> None:
        source = '#include <halyard/extra.h>\nkernel void k() { printf("%d", N); }'
        for number, path in enumerate([self.header, self.header, self.folder / "mine/halyard/extra.h"]):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#define N {number}\n")
            for _ in range(2):  # the cache does not trust a file that is only a clock tick old
                self.assertEqual(self.run_kernel(source, "-Imine"), str(number) * 3)

    def test_static_errors(self) -> None:
        self.header.write_text(CHECK)
        source = """#include <halyard/extra.h>
int quartered(int n) { return halved(n / 2); }
kernel void k() { if (get_global_id(0)) printf("%d", halved(A)); else printf("%d", quartered(B)); }"""
        self.assertEqual(sorted(self.run_kernel(source, "-DA=2", "-DB=4")), ["1", "1", "1"])
        self.assertEqual(self.run_kernel(source, "-DA=3", "-DB=4"), "k.cl:3:54: error: it is odd\n")
        self.assertEqual(
            self.run_kernel(source, "-DA=2", "-DB=6"),
            "k.cl:2:31: error: it is odd\nk.cl:3:84: note: called from here\n",
        )


if __name__ == "__main__":
    unittest.main()
