"""The PostgreSQL database that a deployment shares, for what the gateway and the command line must both see."""

import os
import tomllib
from pathlib import Path

from roundel.base.errors import UsageError
from roundel.base.home import home
from roundel.config.reading import expand, read_text
from roundel.journal.database import Database, is_postgres
from roundel.journal.opening import open_database


def shared_database(store: str | None = None) -> Database | None:
    """The PostgreSQL database that `store`, or else `ROUNDEL_STORE` or the gateway's config, names; or None."""
    place = store or os.environ.get("ROUNDEL_STORE") or _configured()
    return open_database(place) if is_postgres(place) else None


def _configured() -> str:
    path = Path(os.environ.get("ROUNDEL_CONFIG") or home() / "roundel.toml").expanduser()
    if not path.exists():
        return ""
    try:
        return expand(str(tomllib.loads(read_text(path)).get("store", "")), path)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
