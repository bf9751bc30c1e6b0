"""The compiler as a child process, and its cache. A copy of the library finds a script in the compiler's place."""

import shlex
import shutil
import signal
import time
from pathlib import Path

import numpy as np
from harness import HALYARD, CommandTest

LIB = HALYARD.parent.parent / "lib"
SOURCE = '#include "value.h"\n#warning mind\nkernel void k(global int *p) { *p = VALUE + MORE; }\n'


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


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
