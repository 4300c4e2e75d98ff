"""The rules of docs/architecture.md."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A part may import only from itself and from parts of a lower rank.
RANKS = {"spec": 1, "data": 2, "neighbors": 2, "perceptron": 2, "network": 3, "model": 4, "inference": 5}
RANKS |= {"estimators": 6, "cli": 6, "study": 7, "stages": 8}


def _name(path):
    return (
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("src.").removesuffix(".__init__")
    )


def _imports(node):
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return set()
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names}
    if isinstance(node, ast.ImportFrom):
        names = {f"{node.module}.{alias.name}" for alias in node.names}
        return {name if name in FILES else node.module for name in names}
    return set().union(*map(_imports, ast.iter_child_nodes(node)))


FILES = {_name(path): path for folder in ("src", "study", "stages") for path in (ROOT / folder).rglob("*.py")}
IMPORTS = {name: _imports(ast.parse(path.read_bytes())) for name, path in FILES.items()}
IMPORTS["sae_fknn"] = set()  # it only offers the estimators, lazily


def part_of(module):
    return module.removeprefix("sae_fknn.").partition(".")[0]


def test_imports_point_one_way():
    def may_import(own, other):
        return own == other or other not in RANKS or RANKS[other] < RANKS.get(own, 0)

    wrong = [
        (name, other)
        for name in FILES
        for other in IMPORTS[name] & set(FILES)
        if not may_import(part_of(name), part_of(other))
    ]
    assert wrong == []


def test_no_imports_form_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= set(FILES)


def test_the_spec_needs_no_heavy_library():
    libraries = {
        other.partition(".")[0] for name in FILES if part_of(name) == "spec" for other in IMPORTS[name]
    }
    assert "pydantic" in libraries and not libraries & {"numpy", "pandas", "sklearn", "torch"}
