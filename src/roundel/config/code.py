"""Loading a user's Python files."""

import contextlib
import functools
import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from roundel.base.errors import RoundelError, UsageError
from roundel.harness.tool import Tool

T = TypeVar("T")


def tools_in(source: str, folder: Path) -> list[Any]:
    """A file's `@tool`s, and the public functions that it defines itself, other than `main`."""
    module = load_module(source, folder)
    names = getattr(module, "__all__", None) or [name for name in vars(module) if _is_tool(module, name)]
    if not names:
        raise UsageError(f"{source} defines no public function, so it has no tools to add.")
    return run_user_code(source, lambda: [getattr(module, name) for name in names])


def _is_tool(module: ModuleType, name: str) -> bool:
    if name.startswith("_"):
        return False
    value = vars(module)[name]
    if isinstance(value, Tool):
        return True
    return inspect.isfunction(value) and value.__module__ == module.__name__ and name != "main"


def load_module(source: str, folder: Path) -> ModuleType:
    """Import a user's module by its name, or run their file. Either is looked for in `folder`."""
    if not source.endswith(".py") and not (folder / source).is_file():
        sys.path.insert(0, str(folder))
        return run_user_code(source, lambda: importlib.import_module(source))
    path = (folder / Path(source).expanduser()).resolve()
    # Under a name of its own, since a user's file may be called calendar.py or tools.py.
    name = f"roundel_file_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or not spec or not spec.loader:
        raise UsageError(f"There is no Python file {path}. Check the path.")
    sys.path.append(str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader = spec.loader
    run_user_code(source, lambda: loader.exec_module(module))
    return module


def run_user_code(source: str, action: Callable[[], T]) -> T:
    """What `action` returns. If it fails, a `UsageError` names `source` and the first line of the user's own code."""
    try:
        return action()
    except RoundelError:
        raise
    except (Exception, SystemExit) as error:
        ours = str(Path(__file__).parent.parent)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith((ours, "<"))]
        frames = [f for f in frames if "importlib" not in f.filename]
        place = f" at {frames[0].filename}, line {frames[0].lineno}" if frames else ""
        raise UsageError(f"{source} failed to load{place}: {type(error).__name__}: {error}") from error


def hooks_named(hooks: dict[str, dict[str, Any]], folder: Path) -> list[Any]:
    """Each key is `MODULE:NAME` or `FILE.py:NAME` of a class or a function that makes a hook from its options."""
    made = []
    for spec, options in hooks.items():
        source, _, name = spec.rpartition(":")
        make = getattr(load_module(source, folder), name, None) if source else None
        if not callable(make):
            raise UsageError(f"{spec!r} does not name a hook. Write MODULE:NAME or FILE.py:NAME.")
        with contextlib.chdir(folder):  # paths among its options are relative to the file that names it
            made.append(run_user_code(spec, functools.partial(make, **options)))
    return made
