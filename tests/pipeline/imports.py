"""The project files that a stage imports, found by reading its source."""

import ast
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def imported_files(*modules):
    found, waiting = set(), list(modules)
    while waiting:
        path = _file_of(waiting.pop())
        if path is None or path in found:
            continue
        found.add(path)
        for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                waiting += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return found


def _file_of(module):
    # Packages' __init__ files hold nothing that shapes an output.
    for base in ("", "src/"):
        path = f"{base}{module.replace('.', '/')}.py"
        if (ROOT / path).is_file():
            return path
    return None
