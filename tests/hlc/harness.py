"""Runs halyard-hlc, whose path is in HLC."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HLC = os.environ["HLC"]


def run_hlc(
    source: str, *options: str, name: str = "input.cl", emit: str = "hsail", unit: str = "program"
) -> subprocess.CompletedProcess[bytes]:
    command = [HLC, "--name", name, "--emit", emit, "--as", unit, "--", *options]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=False)


class CompilerTest(unittest.TestCase):
    def compile(self, source: str, *options: str, unit: str = "program") -> str:
        """The HSAIL text, which the reference assembler has accepted."""
        result = run_hlc(source, *options, unit=unit)
        self.assertEqual(result.returncode, 0, result.stderr.decode())
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "module.hsail")
            path.write_bytes(result.stdout)
            command = ["HSAILasm", str(path), "-o", str(path.with_suffix(".brig"))]
            verdict = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(verdict.returncode, 0, verdict.stdout + verdict.stderr)
        return result.stdout.decode()

    def refusal(self, source: str, *options: str, status: int = 1) -> str:
        """The log of a build that fails."""
        result = run_hlc(source, *options, emit="brig")
        self.assertEqual((result.returncode, result.stdout), (status, b""), result.stderr.decode())
        return result.stderr.decode()
