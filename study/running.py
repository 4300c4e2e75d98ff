"""How a stage starts, and learns what `check` wrote for it."""

import json
import sys
from collections.abc import Callable
from typing import Any

from sae_fknn.errors import UserError
from study import paths


def run_stage(main: Callable[..., None]) -> None:
    try:
        main(*sys.argv[1:])
    except UserError as error:
        sys.exit(f"\nError: {error}\n")
    except MemoryError:
        sys.exit("\nError: the memory ran out. Use fewer rows, narrower layers or smaller batches.\n")


def read_fingerprint(stage: str, key: str) -> dict[str, Any]:
    path = paths.fingerprint(stage, key)
    if not path.exists():
        raise UserError(f"{path} is missing. `dvc repro check` writes it, if params.yaml has that entry.")
    return json.loads(path.read_bytes())
