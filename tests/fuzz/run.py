#!/usr/bin/python3 -B
"""run.py HALYARD SANITIZED-BUILD SECONDS [LIBFUZZER-FLAG...]: runs each target for that long.

The corpora, which grow from run to run, and the inputs that fail are kept in the build's tests/fuzz.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import write_seeds

# The longest input of each.
TARGETS = {"hsail": 16384, "brig": 16384, "code_object": 32768, "layout": 400, "npy": 1024}
# More time or memory than this, for so small an input, is a fault.
LIMITS = ["-timeout=40", "-malloc_limit_mb=512"]


def fuzz(target, build, flags):
    folder = build / "tests/fuzz"
    corpus = folder / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    dictionary = Path(__file__).with_name(f"{target}.dict")
    run = subprocess.run(
        [build / f"tests/bin/fuzz_{target}", f"-max_len={TARGETS[target]}", f"-artifact_prefix={folder}/{target}-",
         *([f"-dict={dictionary}"] if dictionary.exists() else []), *LIMITS, *flags, corpus, folder / "seeds" / target],
        check=False, stderr=subprocess.PIPE, text=True, errors="replace")
    totals = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", run.stderr, re.MULTILINE)
    if run.returncode or not totals:
        report = re.sub(r"^#\d+\s.*\n", "", run.stderr, flags=re.MULTILINE)
        print(f"{report}{target}: FAILED", flush=True)
        return False
    print(f"{target}: {totals[1]} inputs, {totals[2]} edges, no fault", flush=True)
    return True


def main(halyard, build, seconds, *flags):
    write_seeds(halyard, Path(build) / "tests/fuzz/seeds", TARGETS)
    flags = [f"-max_total_time={seconds}", *flags]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda target: fuzz(target, Path(build), flags), TARGETS))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
