"""Keep what a release stores. Run: python tests/releases/make.py RELEASED_SOURCE [PART...]

The release's own code does the writing, under a folder whose name says nothing of the machine.
"""

import logging
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def use_release(source):
    """Make this process, and those that it starts, import the release, with none of the user's settings."""
    paths = [str(source / "src"), str(HERE.parent)]
    sys.path[:1] = paths
    sys.dont_write_bytecode = True
    for name in list(os.environ):
        if name.startswith("ROUNDEL_") and name != "ROUNDEL_CACHE":
            del os.environ[name]
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), PYTHONDONTWRITEBYTECODE="1", TZ="UTC")


def make(source, names):
    from releases.kept import ROOT
    from releases.making import channels, desktop, docs, gateway, replay

    import roundel

    assert Path(roundel.__file__).is_relative_to(source), f"{source} has no src/roundel"
    logging.disable()  # the faults that are logged are made on purpose
    parts = {"replay": replay, "desktop": desktop, "gateway": gateway, "channels": channels, "docs": docs}
    os.environ["ROUNDEL_HOME"] = str(ROOT / "home")
    for name in names or parts:
        target = HERE / roundel.__version__ / name
        if target.exists():
            sys.exit(f"{target} is kept already, and is never made again.")
        ROOT.mkdir()  # it fails if the folder is someone else's
        try:
            os.chdir(ROOT)
            with tempfile.TemporaryDirectory() as made:
                parts[name].make(source, Path(made))
                shutil.copytree(made, target)
        finally:
            os.chdir(HERE)
            shutil.rmtree(ROOT)
        print("Wrote", target)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    source = Path(sys.argv[1]).resolve()
    use_release(source)
    make(source, sys.argv[2:])
