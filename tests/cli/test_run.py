"""`halyard run`: arguments, .npy files and pictures."""

import struct
import zlib
from pathlib import Path

import numpy as np
from harness import CommandTest

KERNELS = """
typedef float real;
struct pair { int a; float b; };

kernel void saxpy(real a, global const real *x, global real *y)
{
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
kernel void values(global double *out, char c, ulong u, float3 v, struct pair p, global int *none)
{
    out[0] = c, out[1] = u >> 60, out[2] = v.z, out[3] = p.a + p.b, out[4] = !none;
}
kernel void reverse(global int *data, local int *scratch)
{
    size_t i = get_local_id(0);
    scratch[i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}
kernel void paint(global uchar4 *pixels)
{
    uchar x = get_global_id(0), y = get_global_id(1);
    pixels[y * get_global_size(0) + x] = (uchar4)(x, y, 7, 255);
}
kernel void greet(void)
{
    printf("%s %d\\n", "hello", (int)get_global_id(0));
}
"""


def read_png(path):
    """For pictures that are not filtered, as ours are not."""
    data, at, chunks = Path(path).read_bytes(), 8, {}
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), "u1").reshape(height, -1)
    np.testing.assert_array_equal(rows[:, 0], 0)
    return rows[:, 1:].reshape(height, width, -1)


class Files(CommandTest):
    def check_copy(self, array):
        shape = "x".join(map(str, array.shape or [1]))
        self.halyard(f"run copy.hsail --grid {array.nbytes} in.npy out:{array.dtype.name}:{shape}:out.npy")
        np.testing.assert_array_equal(np.load("out.npy").reshape(array.shape), array)

    def test_every_version_order_and_type_is_read(self):
        numbers = np.arange(24).reshape(2, 3, 4) * 5
        for index, code in enumerate(["u1", "?", "<i2", ">u2", ">f2", ">i4", "<f4", ">f8", ">u8", ">c8", "<c16"]):
            for order in "CF":
                with self.subTest(code + order), open("in.npy", "wb") as file:
                    array = (numbers * (1 + 2j) if "c" in code else numbers).astype(code, order=order)
                    np.lib.format.write_array(file, array, version=(index % 3 + 1, 0))
                    file.flush()
                    self.check_copy(array)

    def test_scalar_and_empty_arrays(self):
        for array in np.array(2.5), np.zeros((3, 0), "i4"):
            np.save("in.npy", array)
            self.check_copy(array)

    def test_bad_files_are_explained(self):
        np.save("good.npy", np.zeros(8, "f4"))
        good = Path("good.npy").read_bytes()
        for contents, phrase in [
            (b"", "not a .npy file"),
            (good[:9], "cut short"),
            (good[:50], "cut short"),
            (good[:-1], "cut short"),
            (good.replace(b"(8,), }" + b" " * 19, b"(4611686018427387904,), } "), "cut short"),
            (good.replace(b"\1\0", b"\4\0", 1), "version"),
            (good.replace(b"shape", b"shaky"), "malformed"),
            (good.replace(b"(8,)", b"(-8)"), "malformed"),
            (good.replace(b"<f4", b"<U1"), "not numbers"),
            (good.replace(b"'<f4'", b"[   ]"), "records"),
        ]:
            Path("bad.npy").write_bytes(contents)
            self.halyard("run copy.hsail --grid 1 bad.npy null", 1, ["'from'", "bad.npy", phrase])

    def test_pictures(self):
        for shape in (5, 7), (5, 7, 3), (5, 7, 4):
            array = np.arange(np.prod(shape), dtype="u1").reshape(shape)
            np.save("in.npy", array)
            self.halyard(f"run copy.hsail --grid {array.size} in.npy out:uint8:{'x'.join(map(str, shape))}:a.png")
            np.testing.assert_array_equal(read_png("a.png").reshape(shape), array)
        self.halyard("run copy.hsail --grid 1 in.npy out:uint8:5x7x2:a.png", 1, "HxWx3")

    def test_a_stray_access_fails_and_leaves_the_old_output(self):
        Path("out.npy").write_text("old")
        self.halyard("run copy.hsail --grid 1 0x40 out:uint8:1:out.npy", 1, "outside its arguments")
        self.assertEqual(Path("out.npy").read_text(), "old")


class Arguments(CommandTest):
    def setUp(self):
        super().setUp()
        Path("k.cl").write_text(KERNELS)
        np.save("x.npy", np.arange(100, dtype="f4"))
        np.save("ints.npy", np.arange(8, dtype="i4"))

    def test_in_order_or_by_name_from_any_kind_of_module(self):
        self.halyard("compile k.cl -o k.brig")
        self.halyard("compile k.cl -o k.hsail")
        for module in "k.cl", "k.brig", "k.hsail":
            self.halyard(f"run {module} --kernel saxpy --grid 100 -2.5 x.npy inout:x.npy:y.npy")
            np.testing.assert_array_equal(np.load("y.npy"), np.arange(100) * -1.5)
        self.halyard("run k.cl --kernel=saxpy --grid 10 --offset 90 y=out:10x10:y.npy x.npy a=2")
        np.testing.assert_array_equal(np.load("y.npy").sum(axis=1), [0] * 9 + [1890])

    def test_values_local_memory_vectors_and_printf(self):
        np.save("p.npy", np.array([(3, 0.5)], "i4,f4").view("u1"))
        self.halyard("run k.cl --kernel values --grid 1 out:5:o.npy -128 0xffffffffffffffff 1,2,3.5 p.npy null")
        np.testing.assert_array_equal(np.load("o.npy"), [-128, 15, 3.5, 3.5, 1])
        self.halyard("run k.cl --kernel reverse --grid 8 --local 4 inout:ints.npy local:4")
        np.testing.assert_array_equal(np.load("ints.npy"), [3, 2, 1, 0, 7, 6, 5, 4])
        self.halyard("run k.cl --kernel paint --grid 6,4 out:4x6:a.png")
        np.testing.assert_array_equal(read_png("a.png")[3, 5], [5, 3, 7, 255])
        result = self.halyard("run k.cl --kernel greet --grid 2 --time", says=["compile", "finalize", "run"])
        self.assertEqual(sorted(result.stdout.splitlines()), ["hello 0", "hello 1"])

    def test_a_wrong_argument_is_named_with_its_type(self):
        for line, phrases in {
            "saxpy two x.npy x.npy": ["'a'", "real", "float32", "'two'"],
            "saxpy 1e39 x.npy x.npy": ["'a'", "'1e39'"],
            "saxpy x.npy x.npy x.npy": ["'a'", "real"],
            "saxpy 1 ints.npy x.npy": ["'x'", "real*", "float32", "int32"],
            "saxpy 1 2 x.npy": ["'x'", "float32"],
            "saxpy 1 absent.npy x.npy": ["'x'", "absent.npy"],
            "saxpy 1 out:4:y.npy x.npy": ["'x'", "only reads"],
            "saxpy 1 x.npy": ["'y'", "missing"],
            "saxpy 1 x.npy out:y.npy": ["'y'", "SHAPE"],
            "saxpy 1 x.npy out:99999999999x99999999999:y.npy": ["'y'", "memory"],
            "saxpy 1 x.npy x.npy 4": ["'4'", "too many"],
            "saxpy b=1": ["'b'", "real a"],
            "saxpy a=1 a=2": ["'a'", "twice"],
            "values null 128": ["'c'", "char", "'128'"],
            "values null 1.5": ["'c'", "'1.5'"],
            "values null 1 -1": ["'u'", "'-1'"],
            "values null 1 1 1,2": ["'v'", "3 numbers"],
            "values null 1 1 1,2,3 4": ["'p'", "8 bytes"],
            "reverse ints.npy ints.npy": ["'scratch'", "local:COUNT"],
            "reverse ints.npy local:999999": ["local memory", "limit"],
            "other": ["'other'", "saxpy, values"],
        }.items():
            with self.subTest(line):
                self.halyard(f"run k.cl --grid 1 --kernel {line}", 1, phrases)
        self.halyard("run k.cl --grid 1", 2, "--kernel")


class Printing(CommandTest):
    def test_floats_are_printed_without_doubles(self):
        Path("k.cl").write_text('kernel void k(float x) { printf("%f %g %a", x, 2.5f, x * 3); }')
        self.assertEqual(self.halyard("run k.cl --grid 1 1.25").stdout, "1.250000 2.5 0x1.ep+1")
        self.halyard("compile k.cl -o k.hsail")
        self.assertNotIn("f64", Path("k.hsail").read_text())
