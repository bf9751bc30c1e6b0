"""The compiler as a child process, and its cache. A copy of the library finds a script in the compiler's place."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from harness import HALYARD, CommandTest

LIB = HALYARD.parent.parent / "lib"
SOURCE = '#include "value.h"\n#warning mind\nkernel void k(global int *p) { *p = VALUE + MORE; }\n'


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def await_end(process):
    """A zombie has ended too; whoever adopted it may be slow to notice."""
    for _ in range(3000):
        try:
            if Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return
        except (FileNotFoundError, ProcessLookupError):
            return
        time.sleep(0.01)
    os.kill(int(process), signal.SIGKILL)
    raise AssertionError(f"process {process} lived on")


def child_of(process):
    for _ in range(3000):
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if path.read_text().rpartition(")")[2].split()[1] == str(process):
                    return int(path.parent.name)
        time.sleep(0.01)
    raise AssertionError(f"process {process} has no child")


class Compiler(CommandTest):
    def setUp(self):
        super().setUp()
        Path("lib/halyard").mkdir(parents=True)
        shutil.copy(LIB / "libhalyard.so.0", "lib")
        self.environment["LD_LIBRARY_PATH"] = "lib"
        self.install(f'echo >>runs; exec {shlex.quote(str(LIB / "halyard/halyard-hlc"))} "$@"')
        Path("k.cl").write_text(SOURCE)
        self.write_header("my headers", 10)

    def install(self, script):
        compiler = Path("lib/halyard/halyard-hlc")
        compiler.write_text(f"#!/bin/sh\n{script}\n")
        compiler.chmod(0o755)

    def write_header(self, folder, value):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "value.h").write_text(f"#define VALUE {value}\n")
        time.sleep(0.02)  # what changed in the same tick of the clock as a build is not cached

    def check(self, expected, runs, more=1, **options):
        line = ["run", "k.cl", "-Ifirst", "-I", "my headers", f"-DMORE={more}", "--grid", "1", "out:1:p.npy"]
        self.halyard(line, says="warning: mind", **options)
        self.assertEqual(np.load("p.npy")[0], expected)
        self.assertEqual(len(Path("runs").read_text()), runs)

    def test_the_cache_holds_until_something_changes(self):
        self.check(11, runs=1)
        self.check(11, runs=1)
        self.check(12, runs=2, more=2)
        self.write_header("my headers", 20)
        self.check(21, runs=3)
        self.write_header("first", 30)
        self.check(31, runs=4)
        self.check(31, runs=4)
        Path("lib/halyard/builtins.bc").write_text("another build")
        self.check(31, runs=5)

    def test_where_the_cache_is(self):
        here = Path.cwd()
        self.check(11, runs=1, HALYARD_CACHE_DIR="", XDG_CACHE_HOME=f"{here}/xdg")
        self.check(11, runs=2, HALYARD_CACHE_DIR="", XDG_CACHE_HOME="", HOME=f"{here}/home")
        self.check(11, runs=3, HALYARD_CACHE_DIR="/dev/null")
        self.assertEqual(len([*here.glob("xdg/halyard/*/*"), *here.glob("home/.cache/halyard/*/*")]), 2)

    def test_a_host_may_ignore_its_children(self):
        self.check(11, runs=1, before=ignore_children)
        self.halyard("compile k.cl -o k.brig", 1, "k.cl:1:10: ", before=ignore_children)
        self.halyard("compile k.cl -o k.brig -cl-nonsense", 2, "-cl-nonsense", before=ignore_children)

    def test_a_broken_or_missing_compiler_is_named(self):
        Path("k.cl").write_text(SOURCE + " " * 1000000)
        for script in "kill -SEGV $$", "exit 0", "echo HSA BRIG", "exit 127":
            self.install(script)
            for before in None, ignore_children:
                self.halyard("compile k.cl -o k.brig", 1, ["halyard-hlc", "crashed"], before=before)
        Path("lib/halyard/halyard-hlc").unlink()
        self.halyard("compile k.cl -o k.brig", 1, ["halyard-hlc", "missing"])
        self.halyard("run copy.hsail --grid 0 null null")

    def test_a_compiler_that_hangs_or_crashes_leaves_no_process(self):
        endings = [
            ("wait", "1000", "time limit of 1000 ms (HALYARD_COMPILE_LIMIT_MS)"),
            ("kill -SEGV $$", "", "crashed"),
        ]
        for ending, limit, says in endings:
            self.install(f"sleep 1000 & echo $$ $! >processes; {ending}")
            self.halyard("compile k.cl -o k.brig", 1, says, HALYARD_COMPILE_LIMIT_MS=limit)
            for process in Path("processes").read_text().split():
                await_end(process)
        self.install("sleep 1000")
        self.halyard("compile k.cl -o k.brig", 1, "time limit", ignore_children, HALYARD_COMPILE_LIMIT_MS="20")
        self.halyard("compile k.cl -o k.brig", 1, "is '5s', but must be a number", HALYARD_COMPILE_LIMIT_MS="5s")

    def test_a_macro_without_bound_is_stopped(self):
        macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
        Path("k.cl").write_text(f"#define M0\n{macros}M60")
        self.halyard("compile k.cl -o k.brig", 1, "time limit", HALYARD_COMPILE_LIMIT_MS="300")

    def test_running_out_of_memory_names_the_limit(self):
        self.install("echo LLVM ERROR: out of memory >&2; kill -ABRT $$")
        self.halyard("compile k.cl -o k.brig", 1, ["crashed", "its limit is 8 GiB"])

    def start_stuck_build(self):
        """Returns the command, the compiler and clang, which is reading a header that never ends."""
        os.mkfifo("endless.h")
        Path("k.cl").write_text('#include "endless.h"')
        line = [HALYARD, "compile", "k.cl", "-o", "k.brig"]
        command = self.enterContext(subprocess.Popen(line, env=self.environment, stderr=subprocess.PIPE, text=True))
        self.enterContext(open("endless.h", "w"))
        compiler = child_of(command.pid)
        return command, compiler, child_of(compiler)

    def test_the_compiler_ends_with_its_program(self):
        command, compiler, clang = self.start_stuck_build()
        command.kill()
        await_end(compiler)
        await_end(clang)

    def test_clang_has_limited_memory_and_its_crash_is_named(self):
        command, _, clang = self.start_stuck_build()
        limits = Path(f"/proc/{clang}/limits").read_text()
        os.kill(clang, signal.SIGKILL)
        self.assertIn("clang crashed", command.communicate()[1])
        self.assertRegex(limits, r"Max address space +\d")
