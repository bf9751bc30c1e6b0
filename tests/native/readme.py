"""readme.py FILE...: the README shows each file, whole, as a block of code."""

import sys
from pathlib import Path

readme = (Path(__file__).parents[2] / "README.md").read_text()
for name in sys.argv[1:]:
    if f"```c\n{Path(name).read_text()}```\n" not in readme:
        sys.exit(f"README.md has no block that equals {name}")
