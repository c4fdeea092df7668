"""Importing what comes with an extra, so that its absence is an error that says what to install."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from roundel.base.errors import UsageError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put imports inside this, and a package that is missing becomes a `UsageError` that names the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"This needs the `{extra}` extra ({error.name} is not installed). "
            f'In Roundel\'s folder, run: pip install ".[{extra}]"'
        ) from error


def require_extra(extra: str, *packages: str) -> None:
    """Fail now if packages that are imported later are missing. It does not load them."""
    with needs_extra(extra):
        for package in packages:
            if find_spec(package) is None:
                raise ModuleNotFoundError(name=package)


def lazy_exports(module: str, exports: Mapping[str, str], extra: str = "") -> Callable[[str], Any]:
    """A module's `__getattr__`, which loads each public name on first use, so that start-up stays quick.

    `exports` gives the names in each of the package's modules. It repeats the `TYPE_CHECKING` imports, which are
    what mypy and the linter read, and a test holds the two together.
    """
    homes = {name: home for home, names in exports.items() for name in names.split()}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        with needs_extra(extra) if extra else nullcontext():
            home = import_module(f".{homes[name]}", sys.modules[module].__package__)
        is_module = homes[name].rpartition(".")[2] == name and not hasattr(home, name)
        value = home if is_module else getattr(home, name)
        setattr(sys.modules[module], name, value)
        return value

    return load
