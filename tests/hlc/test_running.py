"""Runs kernels through the halyard command, whose path is in HALYARD."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from sources import KERNELS, build_options, crowded_kernel


class Running(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def halyard(self, *arguments: str | Path) -> str:
        result = subprocess.run([os.environ["HALYARD"], *arguments], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def run_source(self, source: str, *arguments: str) -> str:
        path = self.folder / "kernel.cl"
        path.write_text(source)
        return self.halyard("run", path, *arguments)

    def test_kernels_that_check_themselves(self) -> None:
        module, out = self.folder / "module.brig", self.folder / "out.npy"
        for path in sorted(KERNELS.glob("*.cl*")):
            source = path.read_text()
            self.halyard("compile", path, "-o", module, *build_options(source))
            for name, parameters in re.findall(r"^kernel void (\w+)\((global int \*out.*)\)", source, re.MULTILINE):
                scratch = [f"out:1024:{self.folder}/g.npy", "local:1024"] if "," in parameters else []
                with self.subTest(kernel=name):
                    self.halyard("run", module, "--kernel", name, "--grid", "1", f"out:1:{out}", *scratch)
                    self.assertEqual(np.load(out)[0], 0, f"the check at that line of {path.name} failed")

    def test_atomics_through_generic_pointers_from_many_items(self) -> None:
        source = """kernel void k(global int *out) {
            local atomic_int here;
            atomic_int *places[] = {(global atomic_int *)out, &here};
            atomic_int *p = places[get_global_linear_id() % 3 == 0];
            if (get_local_linear_id() == 0) atomic_init(&here, 0);
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            for (int old = atomic_load(p); !atomic_compare_exchange_weak(p, &old, old + 1);) {}
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_linear_id() == 0) atomic_fetch_add((global atomic_int *)out + 1, atomic_load(&here));
        }"""
        out = self.folder / "out.npy"
        self.run_source(source, "-cl-std=CL3.0", "--grid", "100,30", "--local", "24,4", f"out:2:{out}")
        self.assertEqual(list(np.load(out)), [2000, 1000])

    def test_printf(self) -> None:
        source = r"""kernel void k(int n) {
            printf("%d %5.2f %s|%-4c|%v4hhd %#v2hlx %.1v3hlf %lu%%\n", n, 2.5f, n > 0 ? "yes" : "no", 'x',
                   (char4)(-1, 2, 3, n), (uint2)(255, n), (float3)(1, 2, n), ULONG_MAX);
            printf(n > 0 ? "%s\n" : "", "chosen format");
            printf("%d\n", printf(""));
        }"""
        expected = "7  2.50 yes|x   |-1,2,3,7 0xff,0x7 1.0,2.0,7.0 18446744073709551615%\nchosen format\n0\n"
        self.assertEqual(self.run_source(source, "--grid", "1", "7"), expected)

    def test_struct_arguments(self) -> None:
        source = """typedef struct { char tag; int table[8]; float2 pair; } S;
            kernel void k(S read, S written, int i) {
                written.table[i] += read.table[i];
                printf("%d %d %d %.0f", read.tag, written.table[i], written.table[i + 1], read.pair.y);
            }"""
        record = np.zeros(
            1, np.dtype({"names": ["tag", "table", "pair"], "formats": ["i1", "8i4", "2f4"], "offsets": [0, 4, 40]})
        )
        record[0] = (-3, np.arange(8) * 10, (1, 2))
        path = str(self.folder / "s.npy")
        np.save(path, record.view("uint8"))
        self.assertEqual(self.run_source(source, "--grid", "1", path, path, "4"), "-3 80 50 2")

    def test_more_live_values_than_registers(self) -> None:
        source, total = crowded_kernel()
        printed = self.run_source(source, "--grid", "1", f"out:1:{self.folder}/p.npy")
        self.assertEqual(int(printed), total)

    def test_async_copies(self) -> None:
        source = """kernel void k(global int *p) {
            local int tile[10];
            for (int i = get_local_id(1) * 2 + get_local_id(0); i < 20; i += 6)
                p[i] = i;
            barrier(CLK_GLOBAL_MEM_FENCE);
            event_t event = async_work_group_strided_copy(tile, p, 10, 2, 0);
            wait_group_events(1, &event);
            event = async_work_group_copy(p, tile, 10, 0);
            wait_group_events(1, &event);
        }"""
        self.run_source(source, "--grid", "2,3", "--local", "2,3", f"out:20:{self.folder}/p.npy")
        self.assertEqual(list(np.load(self.folder / "p.npy")), [*range(0, 20, 2), *range(10, 20)])


if __name__ == "__main__":
    unittest.main()
