"""Ask git."""

import os
import subprocess
from pathlib import Path

from sae_fknn.errors import UserError


def git(*arguments: str | Path, cwd: Path | None = None, **environment: str) -> str:
    result = subprocess.run(
        ["git", *arguments], cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        raise UserError(f"`git {arguments[0]}` failed: {result.stderr.strip()}")
    return result.stdout.strip()
