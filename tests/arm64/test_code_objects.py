"""test_code_objects.py HALYARD DISPATCH: code objects that this machine finalized, loaded on AArch64."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HALYARD, DISPATCH = sys.argv[1:3]
KERNEL = Path(__file__).resolve().parents[2] / "examples/15_hsa_dispatch.hsail"
V80, V82 = "cortex-a53", "neoverse-n1"


class CodeObjects(unittest.TestCase):
    def dispatch(self, target, core, **settings):
        """The finished process, and its trace."""
        with tempfile.TemporaryDirectory() as folder:
            code, trace = Path(folder, "square.hco"), Path(folder, "trace.json")
            subprocess.run([HALYARD, "finalize", KERNEL, "--target", target, "--grid", "1000", "--local", "64",
                            "-o", code], check=True)
            result = subprocess.run(["qemu-aarch64", "-cpu", core, DISPATCH, code], capture_output=True, text=True,
                                    env=os.environ | {"HALYARD_TRACE": str(trace)} | settings, check=False)
            return result, trace.read_text() if trace.exists() else ""

    def is_regenerated(self, target, core, **settings):
        result, trace = self.dispatch(target, core, **settings)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "4 144 998001\n", ""))
        return any(event.get("cat") == "finalize" for event in json.loads(trace))

    def test_each_processor_takes_the_code_of_its_best_target(self):
        self.assertFalse(self.is_regenerated("arm64", V80))
        self.assertFalse(self.is_regenerated("arm64-v8.2", V82))

    def test_code_for_another_target_is_regenerated(self):
        self.assertTrue(self.is_regenerated("arm64-v8.2", V80))
        self.assertTrue(self.is_regenerated("arm64", V82))
        self.assertTrue(self.is_regenerated("x86-avx2", V82))

    def test_the_setting_chooses_a_lesser_target(self):
        self.assertFalse(self.is_regenerated("arm64", V82, HALYARD_CPU="arm64"))

    def test_a_target_that_the_processor_lacks_is_refused(self):
        for setting in "arm64-v8.2", "avx2":
            result, _ = self.dispatch("arm64", V80, HALYARD_CPU=setting)
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"HALYARD_CPU is '{setting}', but must be 'arm64' or 'arm64-v8.2'", result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
