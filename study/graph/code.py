"""A hash of the code that a module can run, without its comments and docstrings."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sae_fknn.errors import UserError

# The libraries whose arithmetic reaches an output: the imported name, and the installed one.
ARITHMETIC = {name: name for name in ("matplotlib", "numba", "numpy", "pandas", "scipy", "torch")} | {
    "PIL": "pillow",
    "sklearn": "scikit-learn",
}
_UNUSED_FIELDS = {"ctx", "kind", "type_comment", "type_ignores"}

Choices = Mapping[str, Iterable[str]]  # package: the modules that are imported from it by name


class _Module(NamedTuple):
    digest: str
    imports: set[str]  # some are names within a module, or other projects' modules
    by_name: set[str]  # the packages of its `import_module(f"package.{name}")`
    offers: dict[str, str]  # lazy imports that it never uses itself, by the name that others import


class Code:
    """The project's source below `root`. Each file is parsed once."""

    def __init__(self, root: Path) -> None:
        self._files = {
            ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__"): path
            for base, package in ((root / "src", "sae_fknn"), (root, "stages"), (root, "study"))
            for path in (base / package).rglob("*.py")
        }
        self._parsed = cache(self._parse)

    def members(self, package: str) -> list[str]:
        return sorted(name.rpartition(".")[2] for name in self._files if name.rpartition(".")[0] == package)

    def reached(self, start: str, choices: Choices) -> set[str]:
        """Every name that `start` imports, directly or not. A package without `choices` counts whole."""
        found, waiting = set(), [start]
        while waiting:
            if not (name := waiting.pop()) or name in found:
                continue
            found.add(name)
            above, _, own = name.rpartition(".")
            waiting.append(above)
            if above in self._files:
                waiting.append(self._parsed(above).offers.get(own, ""))
            if name in self._files:
                module = self._parsed(name)
                waiting += module.imports
                for package in module.by_name:
                    members = choices[package] if package in choices else self.members(package)
                    waiting += [f"{package}.{member}" for member in members]
        return found

    def fingerprint(self, start: str, choices: Choices) -> dict[str, Any]:
        names = sorted(self.reached(start, choices))
        digests = {name: self._parsed(name).digest for name in names if name in self._files}
        libraries = {name: _public_version(ARITHMETIC[name]) for name in names if name in ARITHMETIC}
        return {"code": _hashed(digests), "libraries": libraries}

    def _parse(self, name: str) -> _Module:
        path = self._files[name]
        try:
            tree = ast.parse(path.read_bytes())
        except SyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        imports, by_name, used = set(), set(), set()
        lazy: dict[str, str] = {}
        for node in _running_nodes(tree):
            match node:
                case ast.Name(word):
                    used.add(word)
                case ast.Import():
                    imports |= {alias.name for alias in node.names}
                case ast.ImportFrom():
                    above = package.rsplit(".", node.level - 1)[0] if node.level else None
                    base = ".".join(filter(None, [above, node.module]))
                    named = {alias.asname or alias.name: f"{base}.{alias.name}" for alias in node.names}
                    if node.is_lazy:
                        lazy |= named
                    else:
                        imports.update(named.values())
                case ast.Call(ast.Name("import_module") | ast.Attribute(_, "import_module"), [argument, *_]):
                    match argument:
                        case ast.Constant(str(module)):
                            imports.add(module)
                        case ast.JoinedStr([ast.Constant(str(start)), _]) if start.endswith("."):
                            by_name.add(start[:-1])
        imports |= {lazy.pop(word) for word in used & set(lazy)}
        return _Module(_hashed(_essence(tree)), imports, by_name, lazy)


def _running_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        match node:
            case ast.If(ast.Name("TYPE_CHECKING")):
                waiting += node.orelse
            case ast.Name() | ast.Constant():
                pass
            case _:
                waiting += ast.iter_child_nodes(node)


def _essence(value: Any) -> Any:
    """A tree as nested lists. Unlike `ast.dump`, it leaves out the empty fields that newer Pythons add."""
    match value:
        case ast.Constant():
            return ascii(value.value)
        case ast.JoinedStr():  # some versions pad an f-string with empty texts
            return ["f", *(part for part in map(_essence, value.values) if part != "''")]
        case ast.AST():
            fields = ((name, part) for name, part in ast.iter_fields(value) if name not in _UNUSED_FIELDS)
            parts = ((name, _essence(part)) for name, part in fields)
            return [type(value).__name__, {name: part for name, part in parts if part not in (None, [])}]
        case list():
            return [_essence(item) for item in value if not _is_docstring(item)]
    return value


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _hashed(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@cache
def _public_version(library: str) -> str:
    return version(library).partition("+")[0]  # a build such as +cpu does not count
