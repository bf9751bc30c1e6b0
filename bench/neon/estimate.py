#!/usr/bin/env python3
"""Estimates the speed of our NEON code against LLVM's -O2 code for the same widened program.

Both run the same tiles under qemu, which lists each instruction as it is executed. llvm-mca then counts the cycles of
that list. So each loop counts as often as it goes round, however either compiler has unrolled or turned it.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

CODE_ADDRESS = 0x30000000  # as in job.h
ENOUGH_INSTRUCTIONS = 20000
LINKER_SCRIPT = f"SECTIONS {{ . = {CODE_ADDRESS}; .text : {{ *(.text*) }} .rodata : {{ *(.rodata*) }} }}"


def run(folder: Path, *words: str | Path, given: str | None = None) -> str:
    return subprocess.run(words, cwd=folder, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_with_llvm(folder: Path) -> None:
    (folder / "script").write_text(LINKER_SCRIPT)
    run(folder, "opt-19", "-O2", "llvm.ll", "-o", "llvm.bc")
    run(folder, "llc-19", "-O2", "-filetype=obj", "llvm.bc", "-o", "llvm.o")
    run(folder, "ld.lld-19", "-T", "script", "--oformat=binary", "llvm.o", "-o", "llvm.bin")


def trace(folder: Path, guest: Path, who: str, tiles: int) -> list[int]:
    """The offsets of the instructions, as they were executed."""
    shutil.copy(folder / "image", folder / f"{who}.image")
    logging = f"-singlestep -d exec,nochain -dfilter {CODE_ADDRESS:#x}+0x1000000 -D /dev/stdout".split()
    log = run(folder, "qemu-aarch64", *logging, guest, f"{who}.bin", f"{who}.image", str(tiles))
    return [int(address, 16) - CODE_ADDRESS for address in re.findall(r"\[\w+/(\w+)/", log)]


def cycles(folder: Path, who: str, offsets: list[int], core: str) -> int:
    code, distinct = (folder / f"{who}.bin").read_bytes(), sorted(set(offsets))
    words = "\n".join(" ".join(map(hex, code[at : at + 4])) for at in distinct)
    listing = run(folder, "llvm-mc-19", "--disassemble", "--triple=aarch64", f"--mcpu={core}", given=words)
    texts = dict(zip(distinct, (line for line in listing.splitlines() if ".text" not in line), strict=True))
    # The model has no times for LSE's atomics, of which both run as many, or for a return.
    timed = (texts[at] for at in offsets if not re.match(r"\s*(ldadd|cas|swp|ret)", texts[at]))
    (folder / f"{who}.s").write_text("\n".join(timed))
    flags = f"--mcpu={core} --iterations=1 --all-views=false --summary-view"
    report = run(folder, "llvm-mca-19", "--mtriple=aarch64", *flags.split(), f"{who}.s")
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def estimate(build: Path, guest: Path, case: Path, core: str) -> tuple[int, int]:
    folder, job = guest.parent / case.stem, build / "bench/neon_job"
    folder.mkdir(exist_ok=True)
    options = " ".join(re.findall(r"^// @options (.*)", case.read_text(), re.MULTILINE)).split()
    run(folder, build / "bin/halyard", "compile", case, "-o", "case.brig", *options)
    run(folder, job, case, core)
    compile_with_llvm(folder)
    ours = trace(folder, guest, "halyard", 1)
    tiles = max(ENOUGH_INSTRUCTIONS // len(ours), 1)
    if tiles > 1:
        ours = trace(folder, guest, "halyard", tiles)
    theirs = trace(folder, guest, "llvm", tiles)
    run(folder, job, case)
    return cycles(folder, "halyard", ours, core), cycles(folder, "llvm", theirs, core)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--core", default="neoverse-n1")
    parser.add_argument("--keep", type=Path, help="a folder for the code and the lists of instructions")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cpu_count()) as pool:
        guest = (arguments.keep or Path(scratch)).resolve() / "guest"
        guest.parent.mkdir(exist_ok=True)
        run(Path(__file__).parent, "aarch64-linux-gnu-gcc", "-O1", "-static", "guest.c", "-o", guest)
        build, cases = arguments.build.resolve(), [case.resolve() for case in arguments.cases]
        print(f"{arguments.core + ' (cycles)':<22} {'halyard':>8} {'llvm -O2':>10} {'ratio':>10}")
        ratios = []
        results = pool.map(lambda case: estimate(build, guest, case, arguments.core), cases)
        for case, (ours, theirs) in zip(cases, results, strict=True):
            ratios.append(ours / theirs)
            print(f"{case.stem:<20} {ours:10} {theirs:10} {ratios[-1]:10.3f}", flush=True)
        print(f"{'geomean':<42} {statistics.geometric_mean(ratios):10.3f}")


if __name__ == "__main__":
    main()
