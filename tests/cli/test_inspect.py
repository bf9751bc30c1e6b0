"""Looking inside: `halyard explain`, the trace, and the map for perf."""

import json
import re
from pathlib import Path

from harness import CommandTest

MIXED = """kernel void mixed(global float *out, global const float *in, global const int *at, int n)
{
    int i = get_global_id(0);
    float sum = in[n];
    sum += in[i];
    sum += in[2 * i];
    sum += in[at[i]];
    if (sum > 1)
        out[i] = sum;
}
"""

FILL = "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\n"
RUN = "run fill.cl --grid 64 out:64:out.npy"


def remarks_by_line(output):
    lines = re.findall(r"^mixed\.cl:(\d+):.*\n((?:    .*\n)+)", output, re.MULTILINE)
    return {int(number): [remark.strip() for remark in body.splitlines()] for number, body in lines}


class Explain(CommandTest):
    def setUp(self):
        super().setUp()
        Path("mixed.cl").write_text(MIXED)

    def test_each_line_gets_its_accesses_and_branches(self):
        for target in ("x86-avx512", "x86-avx2"):
            output = self.halyard(f"explain mixed.cl --target {target}", HALYARD_WIDTH="16x1").stdout
            self.assertIn("mixed.cl:6: sum += in[2 * i];\n", output)
            self.assertRegex(output, r"spills: \d+ stores?, \d+ reloads?")
            self.assertEqual(
                remarks_by_line(output),
                {
                    4: ["load: uniform"],
                    5: ["load: contiguous"],
                    6: ["load: strided"],
                    7: ["load: contiguous", "load: gathered"],
                    8: ["branch: divergent"],
                    9: ["store: contiguous"],
                },
            )

    def test_the_width_can_be_pinned(self):
        for target, width, line in (
            ("x86-avx512", "16x2", "width: 32 (16 lanes, 2 across, 1 down)"),
            ("x86-avx2", "16x4", "width: 32 (8 lanes, 4 across, 1 down)"),
            ("x86-avx2", "1x1", "width: 1 (1 lane, 1 across, 1 down)"),
        ):
            self.assertIn(line, self.halyard(f"explain mixed.cl --target {target}", HALYARD_WIDTH=width).stdout)

    def test_a_bad_width_is_refused(self):
        for width in ("16", "0x1", "16x65", "16x4x", "wide"):
            self.halyard("explain mixed.cl --target x86-avx2", 1, f"HALYARD_WIDTH is '{width}'", HALYARD_WIDTH=width)


class Trace(CommandTest):
    def setUp(self):
        super().setUp()
        Path("fill.cl").write_text(FILL)

    def spans(self, line, status=0):
        self.halyard(line, status, HALYARD_TRACE="trace.json")
        events = json.loads(Path("trace.json").read_text())
        return {event["cat"]: event for event in events if event["ph"] == "X"}

    def test_the_stages_follow_each_other(self):
        spans = self.spans(RUN)
        stages = [spans["compile"], spans["load"], spans["launch"]]
        self.assertEqual([span["name"] for span in stages], ["fill.cl", "fill.cl", "fill"])
        for earlier, later in zip(stages, stages[1:], strict=False):
            self.assertLessEqual(earlier["ts"] + earlier["dur"], later["ts"])

    def test_a_failed_build_with_an_odd_name_leaves_whole_json(self):
        name = 'b"a\\d\té.cl'
        Path(name).write_text("kernel void")
        self.assertEqual(self.spans(["run", name, "--grid", "1"], 1)["compile"]["name"], name)

    def test_a_trace_that_cannot_be_written_is_only_a_warning(self):
        self.halyard(RUN, says="cannot write the trace to none/trace.json", HALYARD_TRACE="none/trace.json")
        self.assertTrue(Path("out.npy").exists())

    def test_perf_gets_the_kernels_name_only_on_request(self):
        if "cpu" not in self.halyard("devices").stdout:
            self.skipTest("no native code on this processor")

        def map_of(**variables):
            self.halyard(RUN, HALYARD_TRACE="trace.json", **variables)
            return Path(f"/tmp/perf-{json.loads(Path('trace.json').read_text())[0]['pid']}.map")

        self.assertFalse(map_of().exists())
        path = map_of(HALYARD_PERF="1")
        self.addCleanup(path.unlink)
        self.assertRegex(path.read_text(), r"\A[0-9a-f]+ [0-9a-f]+ fill\n\Z")
