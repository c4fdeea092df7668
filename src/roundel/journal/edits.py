"""Whether a person's edit fits a tool, as far as its schema tells. The process that decides may have no such tool."""

import contextlib
import json
from typing import Any, NoReturn

from roundel.base.errors import UsageError, nearest
from roundel.base.text import clip
from roundel.result import Pending


def check_edit(pending: Pending, edit: dict[str, Any]) -> None:
    known = [*pending.arguments, *pending.parameters.get("properties", ())]
    for name, value in edit.items():
        if name not in known:
            hint = nearest(name, known)
            if hint or pending.parameters.get("additionalProperties") is False:
                raise UsageError(f"The call has no argument {name!r}.{hint}")
        elif problem := _misfit(pending.parameters, name, value):
            raise UsageError(f"That {name} does not fit {pending.name}: {problem}. The call is still waiting.")


def _misfit(parameters: dict[str, Any], name: str, value: Any) -> str:
    import jsonschema_rs

    def no_fetching(address: str) -> NoReturn:
        raise ValueError(address)

    try:
        validator = jsonschema_rs.validator_for(parameters, retriever=no_fetching)
    except (ValueError, jsonschema_rs.ReferencingError):  # the tool itself will judge, when the run is resumed
        return ""

    def problems(value: Any) -> list[str]:
        return [error.message for error in validator.iter_errors({name: value}) if error.instance_path[:1] == [name]]

    found = problems(value)
    with contextlib.suppress(ValueError):
        if found and isinstance(value, str) and not problems(json.loads(value)):  # a tool takes "450" for 450
            return ""
    return clip(found[0], 200) if found else ""
