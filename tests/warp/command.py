"""Runs the halyard command, whose path is in HALYARD."""

import os
import subprocess
from pathlib import Path


def halyard(*arguments: str | Path) -> str:
    result = subprocess.run([os.environ["HALYARD"], *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return result.stdout
