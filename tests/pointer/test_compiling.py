"""What the compilers make of pointer.h: misuse is refused, and a dereference is a raw pointer's."""

import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
C = ["gcc -xc -std=c11", "clang-19 -xc -std=c11"]
CPP = ["g++ -xc++ -std=c++17", "clang++-19 -xc++ -std=c++17"]
PARAMETERS = "hy_ref(int) r, hy_mut(int) m, hy_owned_int o, hy_shared_int s, hy_weak_int w, hy_unsafe(int) u"

# A mistake, and the nearest thing that is right.
MISUSE = [
    ("hy_get(r) = 1", "hy_get(m) = 1"),
    ("hy_get(s) = 1", "hy_get(hy_borrow_mut(s)) = 1"),
    ("m = hy_borrow_mut(r)", "r = hy_borrow(m)"),
    ("return hy_get(w)", "s = hy_upgrade(w)"),
    ("return hy_get(u)", "return hy_unsafe_at(u, 0)"),
    ("return hy_unsafe_at(o, 1)", "return hy_unsafe_at(hy_unsafe_of(o), 0)"),
    ("r = hy_unsafe_offset(r, 1)", "u = hy_unsafe_offset(u, 1)"),
    ("hy_drop(r)", "hy_drop(w)"),
    ("hy_drop(u)", "hy_unsafe_free(u)"),
    ("hy_unsafe_free(o)", "hy_unsafe_free(hy_unsafe_release(o))"),
    ("o = hy_clone(o)", "s = hy_clone(s)"),
    ("return hy_take(s)", "return hy_take(o)"),
    ("w = hy_downgrade(o)", "w = hy_downgrade(s)"),
    ("s = hy_move(o)", "s = hy_share(o)"),
    ("r = o", "r = hy_borrow(o)"),
    ("o = u", "o = hy_unsafe_adopt(u)"),
    ("o = hy_new(float, 1)", "o = hy_new(int, hy_get(o))"),
    ("hy_unsafe(float) f = u; (void)f", "hy_unsafe(float) f = hy_unsafe_cast(float, u); (void)f"),
    ("hy_unsafe_destroy(float, u, 0)", "hy_unsafe_destroy(int, u, 0)"),
    ("hy_unsafe_init(u, 0, o)", "hy_unsafe_init(u, 1, hy_unsafe_take(u, 0))"),
    ("hy_new(int, 1)", "hy_owned(int) kept = hy_new(int, 1)"),
    ("hy_move(o)", "hy_owned(int) kept = hy_move(o)"),
    ("hy_clone(s)", "hy_shared(int) kept = hy_clone(s)"),
]


def run(compiler, lines, *flags):
    """Line i of `lines` is line i + 1 of the file."""
    source = "#include <halyard/pointer.h>\n#line 1\n" + "\n".join(lines) + "\n"
    command = [*compiler.split(), f"-I{ROOT}/include", "-Werror", "-S", "-o-", *flags, "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def functions(statements):
    return [f"int f{i}({PARAMETERS}) {{ {statement}; return 0; }}" for i, statement in enumerate(statements)]


class Compiling(unittest.TestCase):
    def test_right_uses_compile_cleanly(self):
        warnings = "-Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wno-unused-parameter".split()
        warnings += ["-Wno-unused-but-set-parameter"]
        for compiler in C + CPP:
            for mode in ["-DHY_CHECKED", "-UHY_CHECKED"]:
                result = run(compiler, functions(right for _, right in MISUSE), mode, *warnings)
                self.assertEqual(result.returncode, 0, result.stderr)

    def test_misuse_is_refused(self):
        for compiler in C + CPP:
            limit = ["-ferror-limit=0"] if "clang" in compiler else []
            # gcc looks for unused results only in a file with no other error, so what passes gets a second try.
            accepted = [wrong for wrong, _ in MISUSE]
            for _ in range(2):
                log = run(compiler, functions(accepted), "-Wunused-value", *limit).stderr
                refused = {int(line) for line in re.findall(r"<stdin>:(\d+):\d+: ", log)}
                accepted = [wrong for line, wrong in enumerate(accepted, 1) if line not in refused]
            # In C, clang says nothing of a value that a macro makes and nobody uses. A checked build sees the leak.
            unseen = ["hy_move(o)", "hy_clone(s)"] if compiler.startswith("clang-") else []
            self.assertEqual(accepted, unseen, compiler)

    def test_a_dereference_is_a_raw_pointers(self):
        kinds = ["hy_ref(int)", "hy_mut(int)", "hy_owned_int", "hy_shared_int"]
        loop = "for (int i = 0; i < n; i++)"
        pairs = [(f"({kind} p) {{ return hy_get(p); }}", "(int *p) { return *p; }") for kind in kinds]
        pairs += [
            ("(int n, hy_mut(int) p) { return hy_get(p) += n; }", "(int n, int *p) { return *p += n; }"),
            ("(long n, hy_unsafe(int) p) { return hy_unsafe_at(p, n); }", "(long n, int *p) { return p[n]; }"),
            (
                f"(int n, hy_unsafe(int) p) {{ {loop} hy_unsafe_init(p, i, n); return 0; }}",
                f"(int n, int *p) {{ {loop} p[i] = n; return 0; }}",
            ),
        ]
        for compiler in C:
            ours, raw = (self.code(compiler, side) for side in zip(*pairs, strict=True))
            self.assertEqual(len(raw), len(pairs))
            self.assertEqual(ours, raw, compiler)

    def code(self, compiler, definitions):
        """The instructions of each function, with registers and labels left unnamed."""
        lines = [f"int f{i}{definition}" for i, definition in enumerate(definitions)]
        result = run(compiler, lines, "-O2")
        self.assertEqual(result.returncode, 0, result.stderr)
        bodies = re.findall(r"^f\d+:(.*?)\.cfi_endproc", result.stdout, re.M | re.S)
        return [re.findall(r"^\t([a-z][^#\n]*)", re.sub(r"\.L\w+|%\w+", "_", body), re.M) for body in bodies]


unittest.main()
