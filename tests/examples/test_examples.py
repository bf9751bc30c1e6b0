"""test_examples.py HALYARD: the examples against the same computations in Python."""

import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
HALYARD = Path(sys.argv.pop(1)).resolve()


def collatz_steps(n):
    steps = 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


def mandelbrot(columns, rows, centre, width, limit):
    column, row = np.meshgrid(np.arange(columns), np.arange(rows))
    c = centre + ((column - columns / 2) - 1j * (row - rows / 2)) * width / columns
    z, steps = np.zeros_like(c), np.zeros(c.shape)
    for _ in range(limit):
        running = abs(z) <= 16
        z = np.where(running, z * z + c, z)
        steps += running
    escaped = steps < limit
    escape = np.maximum(steps[escaped] + 4 - np.log2(np.log2(abs(z[escaped]) ** 2)), 1)
    image = np.zeros((rows, columns, 4))
    image[..., 3] = 255
    image[escaped, :3] = 255 * (0.5 + 0.5 * np.cos(0.9 * np.sqrt(escape)[:, None] + [1.9, 2.5, 3.0]))
    return np.floor(image)


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_example(self, name, *words):
        subprocess.run([HALYARD, "run", EXAMPLES / name, *words], cwd=self.folder, check=True)

    def test_collatz(self):
        self.run_example("collatz.hsail", "--grid", "1024", "out:uint:1000:steps.npy", "1000")
        self.assertEqual(np.load(self.folder / "steps.npy").tolist(), [collatz_steps(n) for n in range(1, 1001)])

    def test_mandelbrot_colours(self):
        self.run_example("mandelbrot.cl", "--grid", "96,64", "out:64x96:image.npy", "-0.6", "0.1", "3.2", "40")
        error = abs(np.load(self.folder / "image.npy") - mandelbrot(96, 64, -0.6 + 0.1j, 3.2, 40)).max(axis=2)
        # On the set's border, single and double precision part ways.
        self.assertLess((error > 1).mean(), 0.005)

    def test_mandelbrot_picture(self):
        self.run_example("mandelbrot.cl", "--grid", "96,64", "out:64x96:image.png", "-0.6", "0", "3.2", "40")
        header = struct.unpack_from(">8s4x4sII", (self.folder / "image.png").read_bytes())
        self.assertEqual(header, (b"\x89PNG\r\n\x1a\n", b"IHDR", 96, 64))


if __name__ == "__main__":
    unittest.main()
