"""OpenCL's sub-group and work-group functions against NumPy, on the chosen device."""

import itertools
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from command import halyard

SOURCE = Path(__file__).with_name("functions.cl")
NARROW = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2"}
TYPES = NARROW | {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
SIZES = (8, 16, 32, 64)
DEFAULT_SIZE = 16

# Three groups of 7 x 3 x 4, whose last sub-group is partial, and one of 3 x 3 x 4.
LAUNCH = ("--grid", "24,3,4", "--local", "7,3,4")
WHOLE, ITEMS = 84, 288

UNIFORM = np.add, np.minimum, np.maximum
NON_UNIFORM = np.add, np.multiply, np.minimum, np.maximum
BITWISE = np.bitwise_and, np.bitwise_or, np.bitwise_xor
LOGICAL = np.logical_and, np.logical_or, np.logical_xor


def groups(size: int = WHOLE) -> Iterator[np.ndarray]:
    """The work-items of each work-group, in runs of that size."""
    for start in range(0, ITEMS, WHOLE):
        group = np.arange(start, min(start + WHOLE, ITEMS))
        yield from np.split(group, range(size, len(group), size))


def identity(operation: np.ufunc, dtype: np.dtype) -> np.ndarray:
    if operation.identity is not None:
        return np.array([operation.identity]).astype(dtype)
    ends = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array([ends[operation is np.minimum]], dtype)


def folds(operations: tuple[np.ufunc, ...], x: np.ndarray, lanes: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Each operation's reduction and two scans and, given the lanes, its reduction in clusters of 4."""
    for operation in operations:
        scan = operation.accumulate(x, dtype=x.dtype)
        yield from (scan[-1], scan, np.concatenate([identity(operation, x.dtype), scan[:-1]]))
        if lanes is not None:
            yield np.array([operation.reduce(x[lanes // 4 == lane // 4], dtype=x.dtype) for lane in lanes])


def fill(table: np.ndarray, rows: np.ndarray, start: int, *columns: object) -> None:
    for number, column in enumerate(columns, start):
        table[rows, number] = column


def types_and_sizes() -> Iterator[tuple[str, int]]:
    return zip(TYPES, itertools.cycle(SIZES))


class Functions(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = np.random.default_rng(1)
        self.active = (self.random.random(ITEMS) < 0.6) | (np.arange(ITEMS) < WHOLE)

    def values(self, name: str) -> np.ndarray:
        """Odd integers, whose products never reach 0, or floats whose sums and products are exact in any order."""
        dtype = np.dtype(TYPES[name])
        if dtype.kind == "f":
            return self.random.choice([-1, 1, -2, 0.5], ITEMS, p=[0.45, 0.45, 0.05, 0.05]).astype(dtype)
        return self.bits(name) | dtype.type(1)

    def bits(self, name: str) -> np.ndarray:
        return np.frombuffer(self.random.bytes(8 * ITEMS), TYPES[name], ITEMS)

    def run_kernel(self, kernel: str, name: str, size: int | None, like: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
        out, paths = self.folder / "out.npy", [self.folder / f"{n}.npy" for n in range(len(inputs))]
        for path, array in zip(paths, inputs, strict=True):
            np.save(path, array.view("u1"))
        options = ["-cl-std=CL3.0", f"-DWITH_{kernel.upper()}", f"-DT={name}", f"-DCOLUMNS={like.shape[1]}"]
        options += [f"-DIS_INTEGER={int(like.dtype.kind != 'f')}", *[f"-DSIZE={size}"] * bool(size)]
        halyard("run", SOURCE, *options, "--kernel", kernel, f"out:{like.nbytes}:{out}", *paths, *LAUNCH)
        return np.load(out).view(like.dtype).reshape(like.shape)

    def check(self, kernel: str, name: str, size: int | None, expected: np.ndarray, *inputs: np.ndarray) -> None:
        with self.subTest(type=name, size=size):
            np.testing.assert_array_equal(self.run_kernel(kernel, name, size, expected, *inputs), expected)

    def test_queries(self) -> None:
        for required in None, 8, 64:
            size, expected = required or DEFAULT_SIZE, np.zeros((ITEMS, 6), "u4")
            for rows in groups():
                number, lane = np.divmod(np.arange(len(rows)), size)
                counts = number[-1] + 1, -(-WHOLE // size)
                fill(expected, rows, 0, np.bincount(number)[number], size, *counts, number, lane)
            self.check("queries", "uint", required, expected)

    def test_arithmetic(self) -> None:
        for name, size in types_and_sizes():
            x = self.values(name)
            operations = NON_UNIFORM + BITWISE * (x.dtype.kind != "f")
            expected = np.zeros((ITEMS, 9 + 4 * len(operations)), x.dtype)
            for rows in groups(size):
                fill(expected, rows, 0, *folds(UNIFORM, x[rows]))
                if (lanes := np.flatnonzero(self.active[rows])).size:
                    fill(expected, rows[lanes], 9, *folds(operations, x[rows[lanes]], lanes))
            self.check("arithmetic", name, size, expected, x, self.active)

    def test_moves_keep_every_bit(self) -> None:
        for name, size in ("char", 8), ("half", 16), ("float", 32), ("long", 64):
            x = self.bits(name).view(f"u{TYPES[name][1]}")
            expected = np.zeros((ITEMS, 9), x.dtype)
            for rows in groups(size):
                n = np.arange(len(rows))
                sources = 2, 1, 0, n // 2, n ^ 5, n - 3, n + 3, (n - 3) % size, n & ~3 | (n + 1) % 4
                fill(expected, rows, 0, *[x[rows[np.where(np.isin(source, n), source, n)]] for source in sources])
            self.check("moves", name, size, expected, x)

    def test_votes_and_ballots(self) -> None:
        x = self.random.choice([0, 2, 6], ITEMS, p=[0.1, 0.8, 0.1]).astype("u1")
        for size in 8, 64:
            expected = np.zeros((ITEMS, 32), "u8")
            for rows in groups(size):
                fill(expected, rows, 0, x[rows[-1]], x[rows].all(), not x[rows].all())
                if not (lanes := np.flatnonzero(self.active[rows])).size:
                    continue
                own, bit = x[rows[lanes]], np.uint64(1) << lanes.astype("u8")
                ayes, below, warp = own != 0, bit - np.uint64(1), np.uint64(2**size - 1)
                votes = bit[ayes].sum(), lanes == lanes[0], ayes.all(), not ayes.all(), (own == own[0]).all()
                counts = size - ayes.sum(), ayes.cumsum(), ayes.cumsum() - ayes, lanes[0], size - 1
                masks = bit, below, below | bit, warp & ~(below | bit), warp & ~below
                fill(expected, rows[lanes], 3, *votes, ayes, ayes, *counts, *masks, *folds(LOGICAL, ayes, lanes))
            self.check("votes", "ulong", size, expected, x, self.active)

    def test_work_groups(self) -> None:
        for name, size in types_and_sizes():
            if name in NARROW:
                continue
            x = self.values(name)
            expected = np.zeros((ITEMS, 14), x.dtype)
            for rows in groups():
                cube, has_70 = x[rows].reshape(4, 3, -1), len(rows) > 70
                broadcasts = cube[0, 0, 1], cube[0, 2, 1], cube[3, 2, 1]
                fill(expected, rows, 0, *folds(UNIFORM, x[rows]), *broadcasts, not has_70, has_70)
            self.check("work_groups", name, size, expected, x)


if __name__ == "__main__":
    unittest.main()
