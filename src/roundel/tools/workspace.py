"""A folder that a model's paths cannot leave."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from roundel.base.errors import ToolError, UsageError
from roundel.base.messages import MEDIA_TYPES, Attachment

# These hold keys, or run as code without anyone's approval.
OFF_LIMITS = (".env", ".env.*", ".envrc", ".git", ".ssh", ".aws", ".netrc", "*.pem")
UNLISTED = ("node_modules", "__pycache__", ".venv")
MAX_FILE_BYTES = 20_000_000
PAGE = 40_000  # characters


class Workspace:
    def __init__(self, folder: str | os.PathLike[str], off_limits: Sequence[str] = OFF_LIMITS) -> None:
        self.root = Path(os.path.realpath(os.path.expanduser(folder)))
        self._off_limits = off_limits
        if not self.root.is_dir():
            raise UsageError(f"{folder} is not a folder. Create it, or name another.")

    def resolve(self, path: str) -> Path:
        """Where a path really leads, after `..` and links."""
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the workspace. Use a path inside it, such as notes/a.txt.")
        if any(map(self._is_off_limits, real.relative_to(self.root).parts)):
            raise ToolError(f"{path} is off limits.")
        return real

    def _is_off_limits(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), pattern) for pattern in self._off_limits)

    def file(self, path: str) -> Path:
        real = self.resolve(path)
        if not real.is_file():  # which also keeps out pipes and devices, whose reads never end
            raise ToolError(f"{path} is not a file. List the files to find the right path.")
        if real.stat().st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, which is too large.")
        return real

    def walk(self, folder: Path) -> Iterator[str]:
        """The files below a folder, by their paths from the root. Links are not followed."""
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if name not in UNLISTED and not self._is_off_limits(name))
            prefix = Path(parent).relative_to(self.root).as_posix() + "/"
            for name in sorted(names):
                if not self._is_off_limits(name) and not os.path.islink(os.path.join(parent, name)):
                    yield prefix.removeprefix("./") + name

    def read(self, path: str, offset: int = 0) -> str | Attachment:
        real = self.file(path)
        if real.suffix.lower() in MEDIA_TYPES:
            return Attachment.from_file(real)
        text = real.read_text("utf-8-sig", "replace")
        if "\0" in text:
            raise ToolError(f"{path} is not UTF-8 text, an image or a PDF, so it cannot be shown.")
        return page_of(text, offset)


def page_of(text: str, offset: int) -> str:
    if not 0 <= offset <= len(text):
        raise ToolError(f"The offset must be from 0 to {len(text)}.")
    end = offset + PAGE
    more = f"\n[{len(text) - end:,} more characters. Go on with offset={end}.]" if end < len(text) else ""
    return text[offset:end] + more
