"""A fingerprint of the code behind a script, so that an edit reruns just the rules it reaches."""

import ast
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parents[1]
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_FILE_NAME = re.compile(r"[\w.-]+\.\w+")


class _Outline(NamedTuple):
    digest: str
    imports: list[tuple[int, str]]  # each with its level, which is 0 unless it is relative
    file_names: list[str]


_outlines: dict[str, _Outline] = {}  # by the digest of a module's text


def code_hash(script: Path, package: Path = PACKAGE) -> str:
    """Hash a script, the package's modules that it imports at any depth, and their data files.

    Comments, docstrings, layout and the place of installation do not count. A data file, such as
    a template, counts when a module beside it holds its name as a string.
    """
    digests: dict[Path, str] = {}
    pending = [script]
    while pending:
        path = pending.pop()
        if path not in digests:
            digests[path], used = _inspect(path, package)
            pending.extend(used)
    return _digest("".join(sorted(digests.values())).encode())


@contextmanager
def remembering(file: Path) -> Iterator[None]:
    """Keep what was parsed for the next run: parsing would take most of an idle one."""
    with suppress(OSError, ValueError):
        _outlines.update(
            {key: _Outline(*each) for key, each in json.loads(file.read_bytes()).items()}
        )
    known = len(_outlines)
    yield
    if len(_outlines) > known:
        arriving = file.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            arriving.write_text(json.dumps(_outlines), encoding="utf-8")
            arriving.replace(file)


@cache
def _inspect(path: Path, package: Path) -> tuple[str, frozenset[Path]]:
    """One file's digest, and the files that it uses."""
    content = path.read_bytes()
    if path.suffix != ".py":
        return _digest(content), frozenset()
    key = _digest(sys.version.encode() + content)
    if key not in _outlines:
        _outlines[key] = _outline(ast.parse(content, filename=path))
    digest, imports, file_names = _outlines[key]
    used = {path.parent / name for name in _data_files(path.parent).intersection(file_names)}
    for level, name in imports:
        root = path.parents[level - 1] if level else package.parent
        used.update(_module_file(root, name, package))
    return digest, frozenset(used)


def _outline(tree: ast.Module) -> _Outline:
    imports, file_names = [], []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str) and _FILE_NAME.fullmatch(node.value):
                file_names.append(node.value)
        elif isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names = [module, *(f"{module}.{alias.name}" for alias in node.names)]
            imports += [(node.level, name) for name in names if name]
        elif isinstance(node, DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return _Outline(_digest(ast.dump(tree).encode()), imports, file_names)


@cache
def _module_file(root: Path, name: str, package: Path) -> tuple[Path, ...]:
    """The file of one of the package's modules; none for any other name."""
    file = root.joinpath(*name.split(".")).with_suffix(".py")
    return (file,) if file.is_relative_to(package) and file.is_file() else ()


@cache
def _data_files(folder: Path) -> frozenset[str]:
    return frozenset(p.name for p in folder.iterdir() if p.is_file() and p.suffix != ".py")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
