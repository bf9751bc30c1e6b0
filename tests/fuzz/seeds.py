"""The first inputs of each target, made from the project's own kernels and tables."""

import hashlib
import io
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("bench/kernels/*.cl", "bench/more/*.cl", "tests/cases/*.cl", "tests/cuda/kernels/*.cl",
           "examples/*.hsail", "tests/**/*.hsail")
HEADER = b"module &m:1:0:$full:$large:$default;\n"
BRIG_HASH = slice(24, 88)
LAYOUT_WORDS = {
    "LAYOUT": ["(4,(2,3)):(2,(1,8))", "(8,8):(8,1)"],
    "LAYOUT|TILER": ["(2,2):(1,4)", "[2:1,4:1]"],
    "SHAPE": ["(4,(2,3))", "(2,4)"],
    "COORDINATE": ["(1,(0,2))", "(_,3)"],
    "ORDER": ["(2,(0,1))", "(1,0)"],
    "INDEX": ["7", "_19"],
    "SIZE": ["48", "128"],
    "SHAPE@COORDINATE": ["(2,2)@(1,0)", "(3,4)@2"],
    "THREADS@ID": ["(2,2):(2,1)@3", "(4,2):(1,4)@5"],
    "(BITS,BASE,SHIFT)": ["(3,0,3)", "(2,1,-3)"],
}


def kernel_seeds(halyard, source, folder):
    """The file's name throws the dice of each form."""
    name = "-".join(source.relative_to(ROOT).with_suffix("").parts)
    text, brig, code_object = (folder / kind / f"{name}.{kind}" for kind in ("hsail", "brig", "code_object"))
    is_hsail = source.suffix == ".hsail"
    if not is_hsail:
        subprocess.run([halyard, "compile", source, "-o", text], check=True)
    body = (source if is_hsail else text).read_bytes()
    text.write_bytes(f"// {name}\n".encode() + (b"" if b"module &" in body else HEADER) + body)
    subprocess.run([halyard, "compile", text, "-o", brig], check=True)
    if is_hsail:  # some are for the parser alone, and give no code object
        subprocess.run([halyard, "finalize", brig, "--target", "x86-avx2", "-o", code_object],
                       check=False, capture_output=True)
    module = bytearray(brig.read_bytes())
    module[BRIG_HASH] = hashlib.sha512(name.encode()).digest()
    brig.write_bytes(module)


def layout_seeds(folder):
    operations = re.findall(r'\{"(\w+)", "([^"]+)"', (ROOT / "src/cli/layout_compute.c").read_text())
    for name, usage in operations:
        for i in range(2):
            words = [LAYOUT_WORDS[word][i] for word in usage.split()]
            (folder / f"{name}-{i}").write_text("\n".join([name, *words]))


def npy_seeds(folder):
    arrays = [np.float32(1), np.zeros((0, 3), "?"), np.arange(6, dtype=">i2").reshape(2, 3),
              np.arange(12, dtype=">c8").reshape(2, 3, 2).T, np.zeros(2, "i4,f4")]
    for i, array in enumerate(arrays):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.asarray(array), version=(1 + i % 3, 0))
        (folder / f"{i}.npy").write_bytes(file.getvalue())


def write_seeds(halyard, folder, targets):
    """Fills a subfolder for each target."""
    for target in targets:
        (folder / target).mkdir(parents=True, exist_ok=True)
    sources = [source for pattern in SOURCES for source in ROOT.glob(pattern)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda source: kernel_seeds(halyard, source, folder), sources))
    (folder / "code_object/format1").write_bytes((ROOT / "tests/hsa/format1.hco").read_bytes())
    layout_seeds(folder / "layout")
    npy_seeds(folder / "npy")
