"""Kernels that are both assembled and run."""

import re
from pathlib import Path

KERNELS = Path(__file__).parent / "kernels"


def build_options(source: str) -> list[str]:
    return re.findall(r"Build with (-\S+)", source)


def crowded_kernel() -> tuple[str, int]:
    """A kernel with more live values than HSAIL has registers, and the number that it prints."""
    words, conditions = range(1, 2200), range(1, 160)
    source = "kernel void k(volatile global int *p) {" + "".join(f"int v{i} = *p + {i};" for i in words)
    source += "".join(f"bool c{i} = *p < {i % 2};" for i in conditions) + "uint sum = 0; do {"
    source += "".join(f"if (c{i}) sum += *p + {i};" for i in conditions) + "} while (*p);"
    source += "".join(f"*p = v{i}; sum += *p;" for i in words) + 'printf("%u", sum); }'
    return source, sum(words) + sum(conditions[::2])
