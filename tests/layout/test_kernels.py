"""Layouts give the same results in a kernel as on the host, and leave only their arithmetic behind."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from harness import CommandTest

SOURCE = Path(__file__).resolve().with_name("samples.cl")


def has_loop(hsail):
    labels = {match[1]: match.start() for match in re.finditer(r"^\s*(@\w+):", hsail, re.MULTILINE)}
    return any(labels[match[1]] < match.start() for match in re.finditer(r"\bc?br.*(@\w+);", hsail))


class KernelTest(CommandTest):
    def compare(self, group):
        """Returns the kernel's HSAIL."""
        lines = subprocess.check_output([os.environ["LAYOUT_SAMPLES"]], text=True).splitlines()
        expected = {name: list(map(int, numbers)) for name, *numbers in map(str.split, lines)}[group]
        self.halyard(["compile", SOURCE, f"-DGROUP={group}", "-o", "k.hsail"])
        self.halyard(f"run k.hsail --grid 64 out:{len(expected)}:out.npy 24")
        self.assertEqual(np.load("out.npy").tolist(), expected)
        return Path("k.hsail").read_text()

    def assert_folds(self, hsail):
        self.assertNotIn("private", hsail)
        self.assertFalse(has_loop(hsail))

    def test_static_layouts_become_shifts_and_masks(self):
        hsail = self.compare("algebra")
        self.assert_folds(hsail)
        self.assertNotRegex(hsail, r"\b(cbr|div|rem)_")

    def test_views(self):
        self.assert_folds(self.compare("views"))

    def test_runtime_leaves(self):
        self.assert_folds(self.compare("runtime_leaves"))

    def test_unmarked_leaves(self):
        self.assertTrue(has_loop(self.compare("unmarked_leaves")))
