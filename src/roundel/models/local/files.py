"""From a local model's name to a GGUF file: found, downloaded or converted."""

import os
import re
import shutil
import sys
from pathlib import Path

from roundel.base.errors import ModelError, UsageError
from roundel.base.extras import needs_extra
from roundel.base.home import cache
from roundel.base.text import clip

SMALL = "small"
SMALL_REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT = "unsloth/Qwen3.5-4B-GGUF"
QUANTISATIONS = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0")  # in order of preference
_SHARD = r"-\d+-of-\d+\.gguf"
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[:/](.+))?")


def _is_file(name: str) -> bool:
    return Path(name).expanduser().is_file()


def check_name(name: str) -> None:
    """Raise unless the name could be a local model's. It does not use the network."""
    match = _HUB_NAME.fullmatch(name)
    on_hub = match and not match[1].lower().endswith(".gguf")
    if name not in ("", SMALL) and not on_hub and not _is_file(name):
        raise UsageError(
            f"There is no file {name}, and it is not a hub repository. "
            "Write local, local:small, local:PATH.gguf, local:OWNER/REPO or local:OWNER/REPO:Q8_0."
        )


def fetch(name: str) -> Path:
    """The model's file, which is downloaded first if it is not here yet."""
    if _is_file(name):
        path = Path(name).expanduser().resolve()
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ModelError(f"{path} is not a GGUF file. Give a .gguf model, or try local:small.", "not_found")
        return path
    try:
        return _small() if name == SMALL else _from_hub(name or DEFAULT)
    except UsageError:
        raise
    except Exception as error:  # the hub's client, its HTTP library and the disk each have errors of their own
        reason = clip(" ".join(str(error).split()), 200)
        if name == SMALL:
            message = f"Cannot get {SMALL_REPOSITORY}: {reason} Check the network and the free space, and try again."
        else:
            message = f"Cannot get {name or DEFAULT}: {reason} Try --model local:small."
        raise ModelError(message, "not_found") from error


def _from_hub(name: str) -> Path:
    """The hub's client shows the progress, and gives a file its name only once it is whole."""
    with needs_extra("local"):
        import huggingface_hub as hub

    match = _HUB_NAME.fullmatch(name)
    assert match
    repository, wanted = match.groups()
    folder = cache() / "models" / repository.replace("/", "--")
    chosen = folder / f"{re.sub(r'[^A-Za-z0-9.-]', '_', wanted or 'default')}.txt"
    # Written last, this names the file to load, so that a model which is here needs no network.
    if not chosen.exists() or not (folder / chosen.read_text()).is_file():
        shards = choose(hub.list_repo_files(repository), wanted)
        for shard in shards:
            hub.hf_hub_download(repository, shard, local_dir=folder)
        chosen.write_text(shards[0])
    return folder / chosen.read_text()


def choose(names: list[str], wanted: str | None) -> list[str]:
    """The files of one quantisation of a repository's model: one, or all its shards."""
    models = [name for name in names if name.lower().endswith(".gguf") and "mmproj" not in name.lower()]
    models.sort(key=lambda name: (len(name), name))
    preferences = [wanted] if wanted else [*QUANTISATIONS, ""]  # every name contains the last
    for word in preferences:
        if found := next((name for name in models if word.lower() in name.lower()), None):
            stem = re.sub(_SHARD + "$", "", found)
            return [name for name in models if name == found or re.fullmatch(re.escape(stem) + _SHARD, name)]
    raise LookupError(f"it has no such GGUF file (it has: {', '.join(models) or 'none'}).")


def _small() -> Path:
    """SmolLM2, converted from its makers' own weights by one process at a time."""
    path = cache() / "models" / "smollm2-1.7b-instruct-q8_0.gguf"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with needs_extra("local"):
        from filelock import FileLock
        from huggingface_hub import snapshot_download

    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            print(f"Fetching {SMALL_REPOSITORY} (3.4 GB) and converting it. This happens once.", file=sys.stderr)
            source = path.with_suffix(".download")
            partial = path.with_suffix(".partial")
            patterns = ["*config.json", "tokenizer.json", "model.safetensors"]
            snapshot_download(SMALL_REPOSITORY, local_dir=source, allow_patterns=patterns)
            from roundel.models.local.convert import convert

            convert(source, partial)
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
            shutil.rmtree(source)
    return path
