"""Sources and arrays as people have them: from other systems, editors and libraries."""

import codecs
from pathlib import Path

import numpy as np
from harness import COPY, CommandTest

SOURCE = """// café
#define TWICE(x) \\
    (2 * (x))
kernel void copy(global const uchar *from, global uchar *to)
{
    to[get_global_id(0)] = TWICE(from[get_global_id(0)]) / 2;
}
"""
TEXTS = {"cl": SOURCE, "hsail": "// café\n" + COPY}
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "a byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "Latin-1": lambda text: text.encode("latin-1"),
    "no last newline": lambda text: text.rstrip().encode(),
}


class Sources(CommandTest):
    def setUp(self):
        super().setUp()
        np.save("in.npy", np.arange(9, dtype="u1"))

    def launch(self, path, *flags, grid=9, **more):
        return self.halyard(["run", path, *flags, "--grid", str(grid), "in.npy", "out:uint8:20:out.npy"], **more)

    def copies(self, path):
        Path("out.npy").unlink(missing_ok=True)
        self.launch(path)
        np.testing.assert_array_equal(np.load("out.npy")[:9], np.arange(9))

    def test_each_form_runs_and_keeps_its_lines(self):
        for extension, text in TEXTS.items():
            path = Path(f"k.{extension}")
            path.write_text(text)
            clean = self.launch(path, "--check", grid=10, status=1).stderr
            for form, encode in FORMS.items():
                with self.subTest(form=form, extension=extension):
                    path.write_bytes(encode(text))
                    self.copies(path)
                    self.assertEqual(self.launch(path, "--check", grid=10, status=1).stderr, clean)

    def test_any_path_will_do(self):
        folder = Path("проект 核 \"$(x)' ;\\")
        folder.mkdir()
        for extension, text in TEXTS.items():
            for path in folder / f"my k.{extension}", Path(f"K.{extension.upper()}"):
                with self.subTest(path=path):
                    path.write_text(text)
                    self.copies(path)
                    self.launch(path, "--check", grid=10, status=1, says=f"{path}:")

    def test_a_zero_byte_in_hsail_has_its_line(self):
        Path("k.hsail").write_text(COPY.replace(";", ";\n\0", 1).lstrip())
        self.launch("k.hsail", status=1, says="k.hsail:2:1: error: stray byte 0x00")

    def test_utf16_is_named(self):
        for extension, text in TEXTS.items():
            for encoding, mark in ("utf-16-le", codecs.BOM_UTF16_LE), ("utf-16-be", codecs.BOM_UTF16_BE):
                with self.subTest(extension=extension, encoding=encoding):
                    Path(f"k.{extension}").write_bytes(mark + text.encode(encoding))
                    self.launch(f"k.{extension}", status=1, says="UTF-16")

    def test_headers_are_as_sources(self):
        Path("k.cl").write_text('#include "мой header.H"\n')
        for form, encode in FORMS.items():
            with self.subTest(form=form):
                Path("мой header.H").write_bytes(encode(SOURCE))
                self.copies("k.cl")
        Path("мой header.H").write_text(SOURCE, "utf-16")
        self.launch("k.cl", status=1, says="UTF-16")


class Arrays(CommandTest):
    def test_every_version_order_and_endianness(self):
        Path("k.cl").write_text(SOURCE.replace("uchar", "int"))
        values = np.arange(24).reshape(2, 3, 4) * 1001
        for version in 1, 2, 3:
            for order, dtype in ("C", "<i4"), ("F", "<i4"), ("C", ">i4"), ("F", ">i4"):
                with self.subTest(version=version, order=order, dtype=dtype):
                    with open("in.npy", "wb") as file:
                        np.lib.format.write_array(file, values.astype(dtype, order=order), (version, 0))
                    self.halyard("run k.cl --grid 24 in.npy out:2x3x4:out.npy")
                    np.testing.assert_array_equal(np.load("out.npy"), values)
