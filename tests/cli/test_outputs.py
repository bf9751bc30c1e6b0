"""Outputs are replaced whole or not at all, and no name breaks out of the text that holds it."""

import ctypes
import json
import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

from harness import COPY, HALYARD, CommandTest

WRITERS = {
    "brig": "compile copy.hsail -o {}",
    "hsail": "compile copy.hsail -o {}",
    "hco": "finalize copy.hsail --target x86-avx2 -o {}",
    "ptx": "finalize copy.hsail --target ptx -o {}",
    "spv": "finalize copy.hsail --target spirv -o {}",
    "npy": "run copy.hsail --grid 0 null out:uint8:4x4:{}",
    "png": "run copy.hsail --grid 0 null out:uint8:4x4:{}",
    "svg": "layout show (2,2):(1,2) -o {}",
}
PTX = WRITERS["ptx"]


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))


def heed_permissions():
    """Even as root."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


class Replacing(CommandTest):
    def setUp(self):
        super().setUp()
        Path("out").mkdir()

    def old_file(self, name):
        path = Path("out", name)
        path.write_text("old")
        return path

    def assert_untouched(self, path):
        self.assertEqual(path.read_text(), "old")
        self.assertEqual(list(Path("out").glob("*.tmp")), [])

    def test_a_write_that_fails_leaves_the_old_file(self):
        for extension, line in WRITERS.items():
            path = self.old_file(f"a.{extension}")
            self.halyard(line.format(path), 1, f"cannot write {path}", fill_the_disk)
            self.assert_untouched(path)

    def test_one_output_that_fails_keeps_the_others(self):
        path = self.old_file("a.npy")
        self.halyard(f"run copy.hsail --grid 0 out:uint8:1:{path} out:uint8:1:none/b.npy", 1, "none/b.npy")
        self.assert_untouched(path)
        path = self.old_file("a.brig")
        self.halyard(f"compile copy.hsail -o {path} --depfile out", 1, "cannot write out")
        self.assert_untouched(path)

    def test_links_and_permissions_stay(self):
        for extension, line in WRITERS.items():
            path, link = self.old_file(f"a.{extension}"), Path(f"out/link.{extension}")
            path.chmod(0o640)
            link.symlink_to(path.name)
            with path.open() as reader:
                self.halyard(line.format(link))
                self.assertEqual(reader.read(), "old")
            self.assertTrue(link.is_symlink())
            self.assertGreater(path.stat().st_size, len("old"))
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o640)

    def test_a_link_to_nothing_yet(self):
        Path("out/link").symlink_to("../new.ptx")
        self.halyard(PTX.format("out/link"))
        self.assertIn(".entry", Path("new.ptx").read_text())
        Path("loop").symlink_to("loop")
        self.halyard(PTX.format("loop"), 1, "symbolic links")

    def test_a_read_only_file_is_refused(self):
        path = self.old_file("a.ptx")
        path.chmod(0o444)
        self.halyard(PTX.format(path), 1, "Permission denied", heed_permissions)
        self.assert_untouched(path)

    def test_the_longest_name(self):
        self.halyard(PTX.format("out/" + "n" * 255))
        self.assertEqual(os.listdir("out"), ["n" * 255])

    def test_standard_output_is_written_in_place(self):
        Path("stdout").symlink_to("/proc/self/fd/1")  # as /dev/stdout is
        code = self.halyard(PTX.format("stdout")).stdout
        self.assertIn(".entry", code)
        for is_deleted in False, True:
            path = self.old_file("log")
            with path.open("a+") as log:
                if is_deleted:
                    path.unlink()
                subprocess.run([HALYARD, *PTX.format("stdout").split()], env=self.environment, stdout=log, check=True)
                log.seek(0)
                self.assertEqual(log.read(), "old" + code)
            self.assertTrue(Path("stdout").is_symlink())


class Quoting(CommandTest):
    def test_a_kernels_name_and_path(self):
        name, path = 'a"b\\c\n.entry */', Path('"\\\n<&$(touch ran)`touch ran`;touch ran.cl')
        path.write_text(
            f"kernel void k(global int *p) __asm__({json.dumps(name)});\nkernel void k(global int *p) {{ *p = 1; }}"
        )
        self.halyard(["compile", path, "-o", "k.hsail", "-DX=$(touch ran)"])
        ptx = self.halyard("finalize k.hsail --target ptx --show-asm").stdout
        self.assertRegex(ptx, r"\.entry [\w$]+\(")
        self.assertEqual([ptx.count(word) for word in (".entry", "touch", '"')], [1, 0, 0])
        self.halyard(["run", path, "--grid", "1", "out:1:p.npy"], HALYARD_TRACE="trace.json")
        self.assertIn(str(path), [event["name"] for event in json.loads(Path("trace.json").read_text())])
        self.assertFalse(Path("ran").exists())

    def test_a_depfile_holds_no_command(self):
        for name in "copy.hsail;touch ran;.hsail", "$(shell touch ran).hsail":
            Path(name).write_text(COPY)
            self.halyard(["compile", name, "-o", "k.brig", "--depfile", "k.d"])
            subprocess.run(["make", "-sBf", "k.d"], capture_output=True, check=True)
            self.assertFalse(Path("ran").exists())

    def test_a_drawing_holds_only_what_was_parsed(self):
        self.halyard(["layout", "show", "2:1</text><script>", "-o", "a.svg"], 1)
        self.assertFalse(Path("a.svg").exists())
