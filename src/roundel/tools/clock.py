"""The time, as a tool: a clock in the system prompt would defeat prompt caches."""

import re
from datetime import datetime, timedelta, tzinfo
from datetime import timezone as fixed
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from roundel.base.errors import ToolError, nearest
from roundel.harness.tool import tool


@tool(idempotent=True)
def clock(timezone: str = "") -> str:
    """Get the current date and time.

    Args:
        timezone: For example Europe/Zurich. Empty for local time.
    """
    is_local = timezone.strip().lower() in ("", "local")
    now = datetime.now().astimezone() if is_local else datetime.now(zone_named(timezone))
    return f"{now:%A} {now.isoformat(sep=' ', timespec='seconds')} ({now.tzinfo})"


@lru_cache(maxsize=64)
def zone_named(name: str) -> tzinfo:
    """Any letter case will do, and so will the city alone."""
    name = name.strip().replace(" ", "_").lower()
    if offset := re.fullmatch(r"(?:utc|gmt)?_?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        # The database's own Etc/GMT+2 is two hours behind, which nobody means.
        return fixed(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    zones = sorted(available_timezones(), key=len)
    for zone in zones:
        if name in (zone.lower(), zone.rpartition("/")[2].lower()):
            return ZoneInfo(zone)
    raise ToolError(f"Unknown time zone.{nearest(name.title(), zones)} Use a name such as Europe/Zurich, or UTC.")
