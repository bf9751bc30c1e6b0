"""test_reports.py PROGRAM: each bug of bugs.c is reported as its comments say, at their lines."""

import re
import resource
import signal
import subprocess
import sys
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)


def planted():
    bugs = {}
    for number, line in enumerate(Path(__file__).with_name("bugs.c").read_text().splitlines(), 1):
        if function := re.match(r"static int (\w+)\(void\)", line):
            expected = bugs[function[1]] = []
        elif comment := re.search(r"/\* ((error|note): .*) \*/", line):
            expected.append(f"bugs.c:{number}: {comment[1]}")
    return bugs


class Reports(unittest.TestCase):
    def test_each_bug(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        bugs = planted()
        self.assertGreater(len(bugs), 20)
        for name, expected in bugs.items():
            with self.subTest(name):
                run = subprocess.run([PROGRAM, name], capture_output=True, text=True)
                self.assertEqual(run.returncode, 0 if name.startswith("leak") else -signal.SIGABRT)
                self.assertEqual(run.stderr.count(": error: "), 1, run.stderr)
                for message in expected:
                    self.assertIn(message, run.stderr)


unittest.main()
