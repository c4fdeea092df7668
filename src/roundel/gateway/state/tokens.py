"""Tokens for the API. The owner's is in the config or in the home; of anyone else's, only a hash is kept."""

import hashlib
import os
import secrets

from roundel import UsageError
from roundel.base.text import hide_key
from roundel.extend import home


def new_token() -> str:
    return f"rdl_{secrets.token_urlsafe(32)}"


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def owner_token(configured: str) -> str:
    """The configured one, or else the home's. From now on, no prompt, journal or log will show it."""
    token = configured or _token_in_home()
    hide_key(token)
    return token


def _token_in_home() -> str:
    """It is made on first use."""
    path = home() / "token"
    if not path.exists():
        home().mkdir(0o700, parents=True, exist_ok=True)
        partial = path.with_name(f"token.{os.getpid()}")
        partial.touch(0o600)
        partial.write_text(f"{new_token()}\n")
        partial.replace(path)
    token = path.read_text().strip()
    if not token:
        raise UsageError(f"{path} is empty. Delete it, and a new token is made.")
    return token
