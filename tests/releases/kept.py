"""Where the releases' fixtures are."""

from pathlib import Path

RELEASES = sorted(path for path in Path(__file__).parent.glob("[0-9]*") if path.is_dir())
ROOT = Path("/srv/example")  # where they were made
