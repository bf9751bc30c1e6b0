"""The primitives of <halyard/kernel.h> against NumPy, on the chosen device."""

import itertools
import math
import re
import tempfile
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from command import halyard

SOURCE = Path(__file__).with_name("primitives.cl")
TYPES = {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "float": "f4", "double": "f8"}
WARP_SIZES = (8, 16, 32, 64)


@dataclass
class Launch:
    grid: tuple[int, int, int]
    block: tuple[int, int, int]

    def counts(self) -> list[int]:
        return [-(-g // b) for g, b in zip(self.grid, self.block, strict=True)]

    def shape(self) -> tuple[int, int]:
        """Of an array with a row for each block."""
        return math.prod(self.counts()), math.prod(self.block)

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each block's index and dimensions."""
        for index in np.ndindex(*self.counts()[::-1]):
            start = np.array(index[::-1]) * self.block
            yield np.array(index[::-1]), np.minimum(self.block, self.grid - start)

    def spans(self, length: int) -> Iterator[tuple[int, slice]]:
        """The threads of each block, in runs of that length."""
        for row, (_, dim) in enumerate(self.blocks()):
            for start in range(0, dim.prod(), length):
                yield row, slice(start, min(start + length, dim.prod()))


# Whole warps, and a last block of 3 threads; rows that straddle warps; three dimensions, with partial blocks.
LAUNCHES = [Launch((387, 1, 1), (128, 1, 1)), Launch((26, 14, 1), (13, 7, 1)), Launch((10, 3, 8), (5, 3, 5))]


def exclusive_sums(x: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros(1, x.dtype), x.cumsum(dtype=x.dtype)[:-1]])


def columns(*parts: np.ndarray | np.generic | int) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def warp_results(values: np.ndarray, choices: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """For the active lanes of one warp."""
    x, choice = values[lanes], choices[lanes].astype("i8")
    sources = choice, lanes - choice, lanes + choice, lanes ^ choice, lanes + 3
    shuffles = [values[np.where(np.isin(source, lanes), source, lanes)] for source in sources]
    reductions = x.sum(dtype=x.dtype), np.fmin.reduce(x), np.fmax.reduce(x)
    return columns(*shuffles, x[0], *reductions, x.cumsum(dtype=x.dtype), exclusive_sums(x))


def block_results(x: np.ndarray, source: int) -> np.ndarray:
    sums, broadcast = x.cumsum(dtype=x.dtype), x[source] if source < len(x) else x
    return columns(sums[-1], broadcast, np.fmin.reduce(x), sums, exclusive_sums(x), np.fmax.reduce(x))


class Primitives(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = np.random.default_rng(1)

    def values(self, launch: Launch, name: str) -> np.ndarray:
        """Integers whose sums wrap, or floats whose sums are exact in any order."""
        dtype = np.dtype(TYPES[name])
        if dtype.kind == "f":
            limit = 2 ** (np.finfo(dtype).nmant - 12)
            return (self.random.integers(-limit, limit, launch.shape()) / 4).astype(dtype)
        return self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max - 2, launch.shape(), dtype)

    def choices(self, launch: Launch, warp: int) -> np.ndarray:
        """Lanes and distances, of which some are just out of range and some far out."""
        pool = [*range(warp + 2), 64, 2**31, 2**32 - 1]
        return self.random.choice(pool, launch.shape()).astype("u4")

    def active(self, launch: Launch) -> np.ndarray:
        """All but in the second block, where half are, and the third, where few are."""
        active = np.ones(launch.shape(), "u1")
        active[1:3] = self.random.random(active[1:3].shape) < [[0.5], [0.1]]
        return active

    def check(
        self, kernel: str, name: str, warp: int | None, launch: Launch, expected: np.ndarray, *inputs: np.ndarray | int
    ) -> None:
        out = self.folder / "out.npy"
        words = [f"out:{expected.size}:{out}", str(launch.shape()[1])]
        for number, value in enumerate(inputs):
            path = self.folder / f"{number}.npy"
            np.save(path, value)
            words.append(str(value if isinstance(value, int) else path))
        words += ["--grid", ",".join(map(str, launch.grid)), "--local", ",".join(map(str, launch.block))]
        with self.subTest(type=name, warp=warp, launch=launch):
            halyard("run", SOURCE, f"-DT={name}", *[f"-DWARP={warp}"] * bool(warp), "--kernel", kernel, *words)
            np.testing.assert_array_equal(np.load(out).reshape(expected.shape), expected)

    def check_indices(self, required: int | None, warp: int, launch: Launch) -> None:
        expected = np.zeros((*launch.shape(), 21), "u4")
        for row, (index, dim) in enumerate(launch.blocks()):
            size = dim.prod()
            ids = np.arange(size)
            thread = np.unravel_index(ids, dim, order="F")
            place = thread + (index * launch.block)[:, None]
            in_block = ids, size, ids % warp, ids // warp, warp, -(-size // warp)
            expected[row, :size] = columns(*thread, *index, *place, *dim, *launch.counts(), *in_block)
        self.check("indices", "int", required, launch, expected)

    def check_warps(self, name: str, warp: int, launch: Launch, values: np.ndarray) -> None:
        choices, active = self.choices(launch, warp), self.active(launch)
        expected = np.zeros((*launch.shape(), 12), values.dtype)
        for row, span in launch.spans(warp):
            expected[row, span, -1] = np.fmax.reduce(values[row, span])
            lanes = np.flatnonzero(active[row, span])
            if lanes.size:
                expected[row, span.start + lanes, :-1] = warp_results(values[row, span], choices[row, span], lanes)
        self.check("warps", name, warp, launch, expected, values, choices, active)

    def check_blocks(self, name: str, warp: int, launch: Launch, values: np.ndarray) -> None:
        rounds = 3
        expected = np.zeros((*launch.shape(), rounds, 6), values.dtype)
        for (row, span), r in itertools.product(launch.spans(launch.shape()[1]), range(rounds)):
            expected[row, span, r] = block_results(values[row, span] + values.dtype.type(r), 20 * r)
        self.check("blocks", name, warp, launch, expected, values, rounds)

    def test_indices(self) -> None:
        for warp, launch in itertools.product(WARP_SIZES, LAUNCHES):
            self.check_indices(warp, warp, launch)

    def test_default_warp_size_is_the_devices(self) -> None:
        warp = int(re.findall(r"wavefront +(\d+)", halyard("devices"))[0])
        self.check_indices(None, warp, LAUNCHES[1])

    def test_votes(self) -> None:
        for warp, launch in itertools.product(WARP_SIZES, LAUNCHES):
            choices, active = self.choices(launch, warp), self.active(launch)
            expected = np.zeros((*launch.shape(), 4), "u8")
            for row, span in launch.spans(warp):
                lanes = np.flatnonzero(active[row, span])
                ayes = [int(lane) for lane in lanes if choices[row, span][lane] % 16]
                result = sum(1 << lane for lane in ayes), len(ayes), len(ayes) < len(lanes), len(ayes) == len(lanes)
                expected[row, span.start + lanes] = np.array(result, "u8")
            self.check("votes", "int", warp, launch, expected, choices, active)

    def test_active_lanes_follow_the_source(self) -> None:
        for warp, launch in itertools.product(WARP_SIZES, LAUNCHES[:2]):
            choices = self.choices(launch, warp)
            expected = np.zeros((*launch.shape(), 3), "u8")
            for row, span in launch.spans(warp):
                all_choices = choices[row, span].tolist()
                for lane, own in enumerate(all_choices):
                    side = sum(1 << n for n, other in enumerate(all_choices) if other % 2 == own % 2)
                    in_loop = sum(min(own % 5, other % 5) for other in all_choices)
                    expected[row, span.start + lane] = side, in_loop, len(all_choices)
            self.check("divergence", "int", warp, launch, expected, choices)

    def test_warp_and_block_operations(self) -> None:
        """Each type meets each warp size in the first launch; the other shapes take turns."""
        for (i, name), (j, warp) in itertools.product(enumerate(TYPES), enumerate(WARP_SIZES)):
            for launch in LAUNCHES[0], LAUNCHES[1 + (i + j) % 2]:
                self.check_warps(name, warp, launch, self.values(launch, name))
                self.check_blocks(name, warp, launch, self.values(launch, name))

    def test_largest_and_smallest_blocks(self) -> None:
        largest = int(re.findall(r"up to (\d+) work-items", halyard("devices"))[0])
        for size in 1, largest:
            launch = Launch((size, 1, 1), (size, 1, 1))
            self.check_blocks("long", min(WARP_SIZES), launch, self.values(launch, "long"))

    def test_min_and_max_ignore_nans(self) -> None:
        for name in "float", "double":
            values = self.values(LAUNCHES[0], name)
            values[:, 5::7] = values[0, 16:32] = values[-1] = np.nan
            values[:, 40] = np.inf
            self.check_warps(name, 16, LAUNCHES[0], values)
            self.check_blocks(name, 16, LAUNCHES[0], values)

    def test_barriers(self) -> None:
        for warp, launch in itertools.product(WARP_SIZES, LAUNCHES[:2]):
            values = self.values(launch, "int")
            expected = np.zeros((*launch.shape(), 3), values.dtype)
            for row, span in launch.spans(launch.shape()[1]):
                x = values[row, span]
                across = np.minimum(np.arange(len(x)) ^ (warp - 1), len(x) - 1)
                expected[row, span] = columns(x[across], x.sum(dtype=x.dtype), x[::-1])
            self.check("barriers", "int", warp, launch, expected, values)


if __name__ == "__main__":
    unittest.main()
