"""Runs the command that HALYARD names, in an empty folder with an empty cache."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HALYARD = Path(os.environ["HALYARD"])

# Plain HSAIL, with no pragmas: copies bytes.
COPY = """module &m:1:0:$full:$large:$default;
prog kernel &copy(kernarg_u64 %from, kernarg_u64 %to)
{
    workitemflatabsid_u64 $d0;
    ld_kernarg_u64 $d1, [%from];
    ld_kernarg_u64 $d2, [%to];
    add_u64 $d1, $d1, $d0;
    add_u64 $d2, $d2, $d0;
    ld_global_u8 $s0, [$d1];
    st_global_u8 $s0, [$d2];
    ret;
};
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("HALYARD_")}
        self.environment["HALYARD_CACHE_DIR"] = f"{folder.name}/cache"
        self.environment["HALYARD_DEVICE"] = "host"
        Path("copy.hsail").write_text(COPY)

    def halyard(self, line, status=0, says=(), before=None, **variables):
        """`says` are the phrases that standard error must hold."""
        words = line.split() if isinstance(line, str) else line
        result = subprocess.run(
            [HALYARD, *words],
            env=self.environment | variables,
            capture_output=True,
            text=True,
            preexec_fn=before,
            check=False,
        )
        self.assertEqual(result.returncode, status, f"{line}\n{result.stderr}")
        for phrase in [says] if isinstance(says, str) else says:
            self.assertIn(phrase, result.stderr)
        return result
