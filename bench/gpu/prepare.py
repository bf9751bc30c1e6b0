#!/usr/bin/env python3
"""prepare.py [--nvcc NVCC] HALYARD FOLDER KERNEL.cl...: builds what gpu_yardstick needs, so that it needs no compiler.

FOLDER gets NAME.brig for each kernel. With nvcc, it also gets NAME.nvcc.ptx for each of the yardstick's own.
A file that is newer than its sources is left alone.
"""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

HEADER = Path(__file__).with_name("opencl.cuh")
YARDSTICK = Path(__file__).resolve().parents[1] / "kernels"


def is_current(output: Path, *sources: Path) -> bool:
    return output.exists() and all(output.stat().st_mtime >= source.stat().st_mtime for source in sources)


def as_cuda(source: str) -> str:
    """A __local argument becomes an offset into dynamic shared memory, as it is in HSAIL."""
    head, body = re.split(r"(?=__kernel)", source)
    signature, body = body.split("{", 1)
    local = r"__local (\w+) \*(\w+)"
    pointers = "".join(f"{t} *{n} = ({t} *)(local_arguments + {n}_at);" for t, n in re.findall(local, signature))
    head = re.sub(r"^(?=\w+ \w+\()", "BUILTIN ", head, flags=re.MULTILINE)
    text = head + re.sub(local, r"uint \2_at", signature) + "{" + pointers + body
    return re.sub(r"\((\w+[234])\)\(", r"\1(", text)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--nvcc")
    parser.add_argument("halyard", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kernels", type=Path, nargs="+")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for kernel in options.kernels:
        source = kernel.read_text()
        flags = shlex.split(" ".join(re.findall(r"^// @options (.*)", source, flags=re.MULTILINE)))
        brig = options.folder / f"{kernel.stem}.brig"
        ptx = options.folder / f"{kernel.stem}.nvcc.ptx"
        commands = []
        if not is_current(brig, kernel, options.halyard):
            commands.append([options.halyard, "compile", kernel, *flags, "-o", brig])
        if options.nvcc and kernel.resolve().parent == YARDSTICK and not is_current(ptx, kernel, HEADER):
            translated = ptx.with_suffix(".cu")
            translated.write_text(as_cuda(source))
            commands.append([options.nvcc, "-arch=compute_75", "-ptx", "-include", HEADER, translated, "-o", ptx])
        if any(subprocess.run(command, check=False).returncode for command in commands):
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
