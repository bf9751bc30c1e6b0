"""Planted bugs, each of which checked mode must report at its line; and their harmless neighbours."""

import itertools
import re
from pathlib import Path

import numpy as np
from harness import CommandTest

PRELUDE = """constant int table[5] = {1, 2, 3, 4, 5};
global int counts[3];
struct pair { int first; short rest[2]; };
"""
HEAD = """kernel void k{number}(global int *a, global int *b, constant int *c, local int *shared,
    global int *none, int n)
{{
    int i = get_global_id(0), l = get_local_id(0);
"""
# Each buffer has 64 ints, `shared` has 16, and n is 64.
BUFFERS = "a=inout:in.npy:a.npy b=in.npy c=in.npy shared=local:16 none=null n=64"
ARGUMENTS = f"--grid 64 --local 16 {BUFFERS}"

DEVICES = ("host", "interp")

# The body, with @ on the line at fault; what the report says; the first work-item to fail.
BUGS = [
    ("@a[i + 1] = i;", "writes 4 bytes at offset 256 of argument 'a', which has 256 bytes", 63),
    ("@a[i] = b[i - 1];", "reads 4 bytes at offset -4 of argument 'b'", 0),
    ("@a[2 * i] = 0;", "at offset 256 of argument 'a'", 32),
    ("@a[i] = b[b[i] + 7];", "at offset 256 of argument 'b'", 57),
    ("@a[i] = b[n];", "at offset 256 of argument 'b'", 0),
    ("@a[(ulong)i << 32] = 0;", "at offset 17179869184 of argument 'a'", 1),
    ("@a[(uint)i - 1] = 0;", "at offset 17179869180 of argument 'a'", 0),
    ("@((global char *)a)[4 * i + 4] = 0;", "writes 1 byte at offset 256 of argument 'a'", 63),
    ("@a[i] = ((global long *)b)[i] >> 20;", "at offset 256 of argument 'b'", 32),
    ("int4 v =\n@vload4(0, b + i);\na[i] = v.x + v.y + v.z + v.w;", "at offset 256 of argument 'b'", 61),
    ("@((global int4 *)a)[i] = i;", "at offset 256 of argument 'a'", 16),
    ("@((global struct pair *)a)[i].rest[1] = 1;", "writes 2 bytes at offset 262 of argument 'a'", 32),
    ("@atomic_inc(a + n - i);", "at offset 256 of argument 'a'", 0),
    ("int s = 0;\nfor (int j = 0; j <= n; j++)\n@s += b[j];\na[i] = s;", "offset 256 of argument 'b'", 0),
    ("global int *p = b + i;\n@while (*p >= 0)\np++;\na[i] = p - b;", "offset 256 of argument 'b'", 0),
    ("global int *p = i & 1 ? a : b;\n@p[i + 1] = 0;", "at offset 256 of argument 'a'", 63),
    (
        "for (int j = 0; j < n; j++) {\n@a[i + (j == 61)] = j;\nglobal int *t = a; a = b; b = t;\n}",
        "at offset 256 of argument 'b'",
        63,
    ),
    ("if (i == 40)\n@none[3] = 1;", "of argument 'none', which is null", 40),
    ("@a[i] = *(global int *)(size_t)b[i];", "through a null pointer", 0),
    ("@a[i] = c[i + 2];", "at offset 256 of argument 'c'", 62),
    ("@a[i] = table[i % 6];", "at offset 20 of variable 'table', which has 20 bytes", 5),
    ("@((global int *)(size_t)c)[i] = 0;", "of argument 'c', which is read-only", 0),
    ("@counts[i % 4] = i;", "at offset 12 of variable 'counts', which has 12 bytes", 3),
    ("if (i < 9)\n@*(global int *)((global char *)a + 5 * i) = 0;", "which is not aligned to 4 bytes", 1),
    ("if (i < 9)\n@*(global int4 *)(a + i) = i;", "which is not aligned to 16 bytes", 1),
    ("@shared[l + 1] = i;", "at offset 64 of argument 'shared', which has 64 bytes", 15),
    ("shared[l] = i;\nbarrier(1);\n@a[i] = shared[l - 1];", "at offset -4 of argument 'shared'", 0),
    ("@atomic_add(shared + i, 1);", "at offset 64 of argument 'shared'", 16),
    (
        "local int x[16], y[16];\nx[l] = y[l] = i;\nbarrier(1);\n@a[i] = x[l + 1] + y[15 - l];",
        "at offset 64 of local variable 'x', which has 64 bytes",
        15,
    ),
    (
        "local int t[4][4];\nt[l / 4][l % 4] = i;\nbarrier(1);\n@a[i] = t[l % 5][l / 4];",
        "at offset 68 of local variable 't'",
        4,
    ),
    (
        "int own[8] = {0};\n@own[i % 9] = i;\na[i] = own[b[i] & 7];",
        "at offset 32 of private variable 'own', which has 32 bytes",
        8,
    ),
    (
        "int own[8];\nfor (int j = 0; j < 8; j++) own[j] = b[j];\n@a[i] = own[3 - l];",
        "at offset -4 of private variable 'own'",
        4,
    ),
    ("int *p = i < n / 2 ? (int *)a : (int *)shared;\n@p[l + 1] = 0;", "offset 64 of argument 'shared'", 47),
]

BARRIERS = [
    "if (l < 8)\n@barrier(1);",
    "if (l == 0)\n@barrier(1);",
    "if (l == 15)\n@barrier(1);",
    "if (i >= n - 1) return;\nshared[l] = i;\n@barrier(1);\na[i] = shared[0];",
    "for (int j = 0; j < b[l] / 8 + 1; j++) {\na[i] += j;\n@barrier(1);\n}",
    "if (l & 1) {\na[i] = 1;\n@barrier(1);\nshared[l] = 2;\n} else {\nshared[l] = 1;\n@barrier(2);\na[i] = 2;\n}",
]

# With @ on the lines of both accesses, and what they race on.
RACES = [
    ("@shared[l] = i;\n@a[i] = shared[l ^ 1];", "argument 'shared'"),
    ("@shared[l] = i;\n@a[i] = shared[15 - l];", "argument 'shared'"),
    ("shared[l] = i;\nbarrier(1);\n@int x = shared[(l + 1) % 16];\n@shared[l] = x;", "argument 'shared'"),
    ("shared[l] = i;\nbarrier(1);\n@a[i] = shared[0];\nif (l == 15)\n@shared[0] = -1;", "argument 'shared'"),
    ("shared[l] = i;\nbarrier(1);\n@a[i] = shared[0];\nif (l == 0)\n@shared[0] = -1;", "argument 'shared'"),
    (
        "local int t[16];\nt[l] = i;\nbarrier(1);\nfor (int s = n / 8; s; s /= 2)\nif (l < s)\n@t[l] += t[l + s];\n"
        "barrier(1);\na[i] = t[0];",
        "local variable 't'",
    ),
    ("@shared[l] = 0;\n@atomic_inc(shared + b[i] % 3);", "argument 'shared'"),
    ("shared[l] = 0;\nbarrier(1);\n@atomic_inc(shared + b[i] % 3);\n@a[i] = shared[l];", "argument 'shared'"),
    ("@shared[0] = i;\nbarrier(1);\na[i] = shared[0];", "argument 'shared'"),
    ("@a[i / 2] = i;", "argument 'a'"),
    ("@a[0] += i;", "argument 'a'"),
    ("@a[l] = i;", "argument 'a'"),
    ("@a[i] = i + 1;\nbarrier(2);\n@b[i] = a[(i + 16) % n];", "argument 'a'"),
    ("@a[i] = -1;\n@((global char *)a)[(4 * i + 5) % 256] = i;", "argument 'a'"),
    ("@counts[i % 3] = i;", "variable 'counts'"),
    ("int *p = b[0] ? (int *)a : (int *)shared;\n@p[l / 2] = i;", "argument 'shared'"),
]

HARMLESS = [
    "a[0] = 7;",
    "struct p { char c; int x; }; local struct p t[16]; t[l].c = i; t[l].x = i; barrier(1);"
    "if (i < 32) { ((global struct p *)b)[i] = t[15 - l]; a[i] = t[l].x; }",
    "local int2 t[16]; t[l].x = b[i]; b[i] = n; t[l].y = a[i]; barrier(1); a[i] = t[15 - l].x + t[l ^ 1].y;",
    "((global char *)a)[i] = i;",
    "atomic_add(a + i % 3, i);",
    "a[i] = i; barrier(2); int x = a[i ^ 15]; barrier(2); a[i] = x;",
    "shared[l] = 0; barrier(1); atomic_inc(shared + b[i] % 3); barrier(1); a[i] = shared[l];",
    "shared[l] = i; sub_group_barrier(1); a[i] = shared[l ^ 1];",
    "for (int j = 0; j < i / 16; j++) { shared[l] = j + i; barrier(1); a[i] += shared[15 - l]; barrier(1); }",
    "a[i] = work_group_scan_inclusive_add(b[i]) + work_group_reduce_max(i);",
    "event_t e = async_work_group_copy(shared, b, 16, 0); wait_group_events(1, &e); a[i] = shared[15 - l];",
    "a[i] = (b + 1000)[i - 1000];",
    "if (i < n - 1) a[i] = b[i + 1]; else a[i] = -1;",
    "a[i] = none ? none[i] : i;",
    "global int *end = b + n; a[i] = end[-1 - i];",
    "a[i] = *(global int *)((size_t)(b + i) & ~(size_t)15);",
    "a[i] = vload4(0, b + i % 61).w;",
    "global int *p = i & 1 ? b : counts; a[i] = p[2];",
    "shared[l] = i; barrier(1); int *p = i & 1 ? (int *)b : (int *)shared; a[i] = p[15 - l];",
    "int own[4] = {i, 1, 2, 3}; int *p = i & 1 ? (int *)b : own; a[i] = p[l & 3];",
    "global int *p = b + 5; a[i] = c[p - b] + table[4];",
]


def write_kernels(bodies):
    """Returns each kernel's line at fault, if it has one."""
    text = PRELUDE + "".join(HEAD.format(number=i) + body + "\n}\n" for i, body in enumerate(bodies))
    Path("k.cl").write_text(text.replace("@", ""))
    return [(number, line[1:]) for number, line in enumerate(text.splitlines(), 1) if line.startswith("@")]


def lines_named(report):
    return {int(line) for line in re.findall(r"^k\.cl:(\d+):", report, re.MULTILINE)}


class Checked(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment["HALYARD_THREADS"] = "1"  # so that the first work-item to fail is the lowest
        np.save("in.npy", np.arange(64, dtype="i4"))

    def launch(self, number, flags="--check", **more):
        return self.halyard(f"run k.cl -cl-std=CL3.0 {flags} --kernel k{number} {ARGUMENTS}", **more)

    def test_each_bug_is_reported_at_its_line(self):
        lines = write_kernels(body for body, _, _ in BUGS)
        self.assertEqual(len(lines), len(BUGS))
        for (number, (body, what, item)), device in itertools.product(enumerate(BUGS), DEVICES):
            with self.subTest(body=body, device=device):
                line, source = lines[number]
                Path("a.npy").unlink(missing_ok=True)
                report = self.launch(number, status=1, HALYARD_DEVICE=device).stderr
                self.assertRegex(report, rf"^k\.cl:{line}:\d+: error: kernel 'k{number}' .*{re.escape(what)}")
                self.assertIn(source, report)
                self.assertIn(f"in work-item ({item}) of work-group ({item // 16})", report)
                self.assertFalse(Path("a.npy").exists())

    def test_harmless_kernels_give_the_same_results(self):
        write_kernels(HARMLESS)
        for number, body in enumerate(HARMLESS):
            self.launch(number, flags="")
            expected = np.load("a.npy")
            for device, flags in itertools.product(DEVICES, ("--check", "--check-races")):
                self.assertEqual(self.launch(number, flags, HALYARD_DEVICE=device).stderr, "", body)
                np.testing.assert_array_equal(np.load("a.npy"), expected, body)

    def test_barriers_that_some_miss(self):
        for body, device in itertools.product(BARRIERS, DEVICES):
            lines = write_kernels([body])
            report = self.launch(0, status=1, says="only some work-items", HALYARD_DEVICE=device).stderr
            self.assertEqual(lines_named(report), {line for line, _ in lines}, report)

    def test_races_name_both_accesses(self):
        for (body, memory), device in itertools.product(RACES, DEVICES):
            with self.subTest(body=body, device=device):
                lines = write_kernels([body])
                says = [f"of {memory}, in a data race", "it here, with no barrier between them"]
                report = self.launch(0, "--check-races", status=1, says=says, HALYARD_DEVICE=device).stderr
                self.assertEqual(lines_named(report), {line for line, _ in lines}, report)

    def test_threads_that_write_one_value_do_not_race(self):
        write_kernels(["for (int j = l; j < n; j += 16) a[j] = 7;"])
        line = "run k.cl -cl-std=CL3.0 --check-races --grid 64 --local 16 out:1000000:a.npy in.npy in.npy local:1 null"
        for _ in range(5):
            self.halyard(f"{line} 1000000", HALYARD_THREADS="2")

    def test_a_read_that_the_optimiser_adds_goes_away_without_it(self):
        body = "local int x; if (!l) x = 0; barrier(1); for (int j = 0; j < n; j++) if (!l) x += b[j];"
        write_kernels([body + "barrier(1); a[i] = x;"])
        self.launch(0, "--check-races -cl-opt-disable")
        np.testing.assert_array_equal(np.load("a.npy"), 2016)
        write_kernels(["local int x; if (n == 3 && !l) x = i; barrier(1); a[i] = n == 3 ? x : 0;"])
        self.launch(0, "--check-races -cl-opt-disable")

    def test_the_option_does_not_lower_the_variable(self):
        write_kernels(["a[0] = i;"])
        self.launch(0, status=1, says="in a data race", HALYARD_CHECK="races")

    def test_local_memory_that_was_never_written(self):
        [(line, _)] = write_kernels(["if (l < 15 || i < 32) shared[l] = i;\nbarrier(1);\n@a[i] = shared[15 - l];"])
        says = [f"k.cl:{line}:", "offset 60 of argument 'shared', which nothing has written", "work-item (32)"]
        for device in DEVICES:
            self.launch(0, "--check-races", status=1, says=says, HALYARD_DEVICE=device)

    def test_a_kernel_with_a_lock_is_said_to_be_left_out(self):
        body = "while (atomic_xchg(counts, 1)); mem_fence(2); a[0]++; mem_fence(2); atomic_xchg(counts, 0);"
        write_kernels([f"if (l == 0) {{ {body} }}"])
        self.launch(0, "--check-races", says="races are not looked for")
        self.assertEqual(np.load("a.npy")[0], 4)

    def test_an_endless_kernel_is_stopped_at_its_line(self):
        loops = [
            "@while (((volatile global int *)b)[i] >= 0);",
            "@for (uint j = i; j != 2 * n + 1; j += i == 40 ? 2 : 1) a[i] ^= b[j % 64];",
            "@while (b[0] < n) { atomic_inc(a); barrier(2); }",
        ]
        for body, device, flags in itertools.product(loops, DEVICES, ("", "--check")):
            [(line, _)] = write_kernels([body])
            says = [f"k.cl:{line}:", "stopped in this loop, at its time limit of 50 ms"]
            self.launch(0, flags, status=1, says=says, HALYARD_DEVICE=device, HALYARD_TIME_LIMIT_MS="50")

    def test_a_group_does_not_go_on_without_a_stopped_work_item(self):
        body = (
            "shared[l] = 1 << 30;\nbarrier(1);\n@while (l == 3 && ((volatile global int *)b)[i] >= 0);\n"
            "shared[l] = 0;\nbarrier(1);\na[(long)shared[15 - l] << 14] = 1;"
        )
        [(line, _)] = write_kernels([body])
        for device, flags in itertools.product(DEVICES, ("", "--check", "--check-races")):
            settings = {"HALYARD_DEVICE": device, "HALYARD_TIME_LIMIT_MS": "50"}
            report = self.launch(0, flags, status=1, says="stopped in this loop", **settings).stderr
            self.assertEqual(lines_named(report), {line}, report)

    def test_an_index_that_overflows_is_used_as_it_was_checked(self):
        head = "kernel void k(global int *a, int n, int m) { int i = get_global_id(0), j = n + i + m; "
        for body in "a[j] = i;", "if ((uint)j < 64) a[j] = i;", "a[j] = i; if (a[i] < 0) a[a[i]] = 0;":
            Path("k.cl").write_text(head + body + "}")
            self.halyard(f"run k.cl --check --grid 64 out:64:a.npy {-(2**31)} {-(2**31)}")
            np.testing.assert_array_equal(np.load("a.npy"), np.arange(64))

    def test_a_kernel_within_its_time_limit_is_left_alone(self):
        write_kernels(["for (int j = 0; j < i; j++) a[i] += b[j];"])
        self.launch(0, "", HALYARD_TIME_LIMIT_MS="3600000")
        np.testing.assert_array_equal(np.load("a.npy"), np.cumsum(np.arange(64)))

    def test_many_reads_may_decide_when_a_loop_ends(self):
        """A failure of each ends the work-item, so their checks nest; the code must not double with each."""
        reads = " + ".join(f"b[(j + {k}) % 64]" for k in range(40))
        write_kernels([f"int j = i; do {{ j += {reads}; barrier(1); }} while (j < 50); a[i] = j;"])
        self.launch(0, "")
        expected = np.load("a.npy")
        self.launch(0, HALYARD_WIDTH="16x1")
        np.testing.assert_array_equal(np.load("a.npy"), expected)

    def test_repeats_are_folded(self):
        write_kernels(["for (int j = 0; j < n; j++) atomic_inc(a + n + j);"])
        report = self.launch(0, status=1, says=["and 4095 more like it", "failed its checks"]).stderr
        self.assertEqual(report.count("of argument 'a'"), 1)

    def test_work_items_are_named_in_each_dimension(self):
        write_kernels(["if (get_global_id(1) == 12 && i == 105) a[n] = 0;"])
        line = f"run k.cl -cl-std=CL3.0 {BUFFERS} --grid 8,6 --local 4,2 --offset 100,7"
        self.halyard(line, 1, "in work-item (105, 12) of work-group (1, 2)", HALYARD_CHECK="1")

    def test_hsail_is_checked(self):
        line = "run copy.hsail --check --grid 257 in.npy out:uint8:300:out.npy"
        self.halyard(line, 1, ["copy.hsail:9:", "at offset 256 of argument 'from'", "ld_global_u8 $s0, [$d1];"])

    def test_saved_native_code_is_not_used(self):
        write_kernels([BUGS[0][0]])
        self.halyard("finalize k.cl -cl-std=CL3.0 -o k.hco --grid 64 --local 16")
        self.halyard(f"run k.hco --check {ARGUMENTS}", 1, ["k.cl:8:", BUGS[0][1]])

    def test_a_bad_setting_is_refused(self):
        self.halyard("devices", 1, "HALYARD_CHECK is 'yes', but must be", HALYARD_CHECK="yes")
        self.halyard("devices", 1, "HALYARD_TIME_LIMIT_MS is '2s', but must be", HALYARD_TIME_LIMIT_MS="2s")
