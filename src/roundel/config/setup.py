"""The options that make an agent. A run records them, so that a session continues or replays with the same one."""

import os
from pathlib import Path
from typing import Any

import msgspec

from roundel.agent.agent import Agent
from roundel.base.errors import UsageError
from roundel.config.agents import load_agent, load_tools
from roundel.config.code import hooks_named
from roundel.config.mcp import load_mcp
from roundel.guards.limits import Limits
from roundel.harness.hooks import Hook
from roundel.harness.tool import tools_by_name
from roundel.models.connect import connect, default_model
from roundel.models.model import MinimalModel, Model

SOURCES = ("agent", "tools", "mcp", "skills", "workspace")


class Setup(msgspec.Struct, omit_defaults=True):
    model: str | None = None
    base_url: str | None = None
    fallback: tuple[str, ...] = ()
    max_tokens: int | None = None
    effort: str | None = None
    agent: str | None = None
    tools: tuple[str, ...] = ()
    mcp: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    workspace: str | None = None
    hooks: dict[str, dict[str, Any]] = {}
    system: str | None = None
    rounds: int | None = None
    seconds: float | None = None
    usd: float | None = None
    folder: str = ""  # where relative names are looked up

    def over(self, recorded: Any = None) -> "Setup":
        """These options, with the recorded ones for whatever was not given."""
        given = msgspec.to_builtins(self)
        earlier = dict(recorded) if isinstance(recorded, dict) and "folder" in recorded else {}
        if earlier.get("model") != given.get("model", earlier.get("model")):
            earlier.pop("base_url", None)  # it was the other model's
        if given.keys() & SOURCES and earlier.get("folder") != os.getcwd():  # their paths would not agree
            earlier = {key: value for key, value in earlier.items() if key not in (*SOURCES, "folder")}
        try:
            return msgspec.convert({"folder": os.getcwd(), **earlier, **given}, Setup)
        except msgspec.ValidationError as error:
            raise UsageError(f"The session's options cannot be read ({error}). Name its agent with --agent.") from None

    def build(self, stand_in: MinimalModel | None = None, *, defaults: bool = True) -> Agent:
        """`stand_in` is for an agent whose model will not be asked. `defaults` are the calculator and the clock."""
        folder = Path(self.folder)
        workspace, model = folder / os.path.expanduser(self.workspace or "."), stand_in or self.connect()
        own = load_agent(self.agent, model=model, folder=folder) if self.agent else None
        names = [*["calculator", "clock"] * (defaults and not own and not self.hooks), *self.tools]
        tools = dict(own.own_tools) if own else {}
        hooks = list(own.hooks) if own else []
        for loaded in (load_tools(name, folder, workspace) for name in dict.fromkeys(names)):
            tools |= tools_by_name(each for each in loaded if not isinstance(each, Hook))  # a later one wins
            hooks += [each for each in loaded if isinstance(each, Hook)]
        hooks += [server for name in self.mcp for server in load_mcp(folder / os.path.expanduser(name))]
        hooks += hooks_named(self.hooks, folder)
        if self.skills:
            from roundel.tools.skills import Skills

            hooks.append(Skills(*(folder / os.path.expanduser(name) for name in self.skills), workspace=workspace))
        limits = {name: value for name in ("rounds", "seconds", "usd") if (value := getattr(self, name)) is not None}
        changes: dict[str, Any] = {"tools": tools.values(), "hooks": hooks, "setup": msgspec.to_builtins(self)}
        changes["limits"] = msgspec.structs.replace(own.limits if own else Limits(), **limits)
        if self.system is not None:
            changes["system"] = self.system
        return own.replace(**changes) if own else Agent(model or "", **changes)

    def connect(self) -> Model | None:
        if self.agent and not self.model:
            if self.base_url or self.fallback or self.max_tokens or self.effort:
                raise UsageError("--base-url, --fallback, --max-tokens and --effort need --model beside --agent.")
            return None
        self.model = self.model or default_model()
        key = os.environ.get("ROUNDEL_API_KEY") if self.base_url else None
        options: dict[str, Any] = {"fallback": self.fallback, "max_tokens": self.max_tokens, "effort": self.effort}
        return connect(self.model, base_url=self.base_url, api_key=key or None, **options)
