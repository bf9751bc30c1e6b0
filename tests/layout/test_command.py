import re
from pathlib import Path
from xml.etree import ElementTree

from harness import CommandTest

SVG = "{http://www.w3.org/2000/svg}"

TILES = """\
(2,3):(3,1) in tiles of (2,2)
       0      1      2
  +------+------+------+
0 | #0 0 | #0 1 | #1 2 |
  +------+------+------+
1 | #0 3 | #0 4 | #1 5 |
  +------+------+------+
"""


class LayoutCommandTest(CommandTest):
    def test_results(self):
        for line, result in {
            "coalesce (2,(1,4)):(1,(4,2))": "8:1",
            "cosize 4:2 -": "7",
            "zipped_divide (8,8):(8,1) [2:1,4:1]": "((2,4),(4,2)):((8,1),(16,4))",
            "distribute (4,4):(4,1) (2,2):(2,1)@3": "(2,2):(8,2)+5",
            "vectorize (2,8):(8,1) (1,4)": "(2,2):(8,4)|(1,4):(0,1)",
        }.items():
            self.assertEqual(self.halyard(f"layout {line}", LC_ALL="de_DE.UTF-8").stdout, f"{result}\n")

    def test_refusals(self):
        for line, phrase in {
            "composition (4,2):(2,1) (2,4):(1,1)": "error: carry: ",
            "size (3,4;5)": "at column 5\n    (3,4;5)\n        ^",
            "tile 8:1 4@x": "at column 3",
            "tile 8:1 4": "expected '@'",
            "complement 4:1 (8)": "expected a number",
            "size " + "(" * 100_000: "too-large",
            "show (1000,1000):(1,1000)": "at most 65536",
            "show (4,4):(4,1) --tile (2,2,2)": "not-congruent",
            "show (4,4):(4,1) --threads (2,2):(0,1)": "not-injective",
            "show 0:1": "empty",
            "show 4:1 -o missing/a.svg": "cannot write",
        }.items():
            self.assertEqual(self.halyard(f"layout {line}", status=1, says=phrase).stdout, "")

    def test_the_manual_gives_the_right_reasons(self):
        manual = (Path(__file__).parents[2] / "docs/layouts.md").read_text()
        examples = re.findall(r"^\| `([a-z-]+)` \| `[A-Z_]+` \| `([^`]+)`", manual, re.MULTILINE)
        self.assertGreater(len(examples), 10)
        for reason, line in examples:
            self.halyard(f"layout {line}", status=1, says=f"error: {reason}: ")

    def test_bad_usage(self):
        for line, phrase in {
            "": "no layout operation",
            "invert 4:1": "unknown layout operation",
            "complement 4:1": "complement LAYOUT SIZE",
            "size 4:1 4:1": "size LAYOUT",
            "show": "show LAYOUT",
            "show 4:1 4:1": "only one",
            "show 4:1 -x": "unknown option",
            "show 4:1 -o a.png": ".svg or .txt",
        }.items():
            self.halyard(f"layout {line}", status=2, says=phrase)

    def test_table(self):
        self.assertEqual(self.halyard("layout show (2,3):(3,1) --tile (2,2)").stdout, TILES)
        self.assertIn("| 0 | 2 | 4 |", self.halyard("layout show 3:2").stdout)
        self.assertIn(
            "| T2 4 | T3 5 | T2 6 | T3 7 |", self.halyard("layout show (2,4):(4,1) --threads (2,2):(2,1)").stdout
        )

    def test_picture_has_a_colour_for_each_thread(self):
        line = "layout show (4,4):(4,1) --threads (2,2):(2,1)"
        self.halyard(f"{line} -o a.svg")
        self.assertEqual(self.halyard(f"{line} --svg").stdout, Path("a.svg").read_text())
        fills = [rect.get("fill") for rect in ElementTree.parse("a.svg").iter(f"{SVG}rect") if rect.get("x")]
        self.assertEqual(len(set(fills)), 4)
        self.assertEqual(fills, (fills[0:2] * 2 + fills[4:6] * 2) * 2)
