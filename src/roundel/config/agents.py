"""An agent from a TOML file, or from a Python module."""

import inspect
import os
from pathlib import Path
from typing import Any

from msgspec import Struct, field, structs

from roundel.agent.agent import Agent
from roundel.base.errors import UsageError, nearest
from roundel.config.code import hooks_named, load_module, tools_in, users_code
from roundel.config.mcp import ServerEntry, servers_of
from roundel.config.reading import expand, read_text, read_toml
from roundel.guards.limits import Limits
from roundel.models.connect import connect, default_model
from roundel.models.model import MinimalModel, Price

BUILT_IN = ("calculator", "clock", "files", "files-read-only", "shell", "web_fetch")


class ModelSettings(Struct):
    base_url: str | None = None
    api_key: str | None = None
    context_window: int | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    effort: str | None = None
    timeout: float = 300
    region: str | None = None
    project: str | None = None
    fallback: list[str] = []
    price: Price | None = None
    headers: dict[str, str] = {}
    extra_body: dict[str, Any] = {}


class AgentFile(Struct):
    name: str = "agent"
    model: str = ""
    prompt: str = ""
    prompt_file: str = ""
    tools: list[str] = []
    workspace: str = "."
    skills: list[str] = []
    settings: ModelSettings = field(default_factory=ModelSettings)
    limits: Limits = Limits()
    mcp: dict[str, ServerEntry] = {}
    hooks: dict[str, dict[str, Any]] = {}


def load_agent(
    source: str | os.PathLike[str], *, model: MinimalModel | str | None = None, folder: str | os.PathLike[str] = "."
) -> Agent:
    """The agent in `FILE.toml`, `FILE.py:NAME` or `MODULE:NAME`. `model` takes the place of its own."""
    source, folder = os.fspath(source), Path(folder).absolute()
    if source.lower().endswith(".toml"):
        path = folder / os.path.expanduser(source)
        return build_agent(read_toml(path, AgentFile), path, model)
    agent = _from_python(source, folder)
    return agent.replace(model=model) if model else agent


def build_agent(file: AgentFile, path: Path, model: MinimalModel | str | None) -> Agent:
    folder = path.parent
    if file.prompt and file.prompt_file:
        raise UsageError(f"{path} has both prompt and prompt_file. Keep one.")
    workspace = folder / os.path.expanduser(file.workspace)
    tools = [tool for name in file.tools for tool in load_tools(name, folder, workspace)]
    if file.skills:
        from roundel.tools.skills import Skills

        tools.append(Skills(*(folder / os.path.expanduser(name) for name in file.skills), workspace=workspace))
    settings = structs.asdict(file.settings)
    if not model:
        settings |= {key: expand(settings[key], path) for key in ("base_url", "api_key") if settings[key]}
        settings["headers"] = {key: expand(value, path) for key, value in file.settings.headers.items()}
        model = connect(file.model or default_model(), **settings)
    system = read_text(folder / file.prompt_file) if file.prompt_file else file.prompt
    tools += servers_of(file.mcp, path) if file.mcp else []
    return Agent(
        model, tools, system=system.strip(), limits=file.limits, hooks=hooks_named(file.hooks, folder), name=file.name
    )


def load_tools(name: str, folder: Path, workspace: Path) -> list[Any]:
    """A built-in tool by its name, or the functions in a Python file."""
    import roundel

    match name:
        case "calculator" | "clock":
            return [getattr(roundel, name)]
        case "files" | "files-read-only":
            return [roundel.Files(workspace, read_only=name != "files")]
        case "shell":
            return [roundel.shell(workspace)]
        case "web_fetch":
            return [roundel.web_fetch()]
    if not name.endswith(".py"):
        hint = nearest(name.lower(), list(BUILT_IN))
        raise UsageError(f"{name!r} is not a tool.{hint} Name a .py file, or one of: {', '.join(BUILT_IN)}.")
    return tools_in(name, folder)


def _from_python(spec: str, folder: Path) -> Agent:
    source, colon, name = spec.rpartition(":")
    if not colon or not name.isidentifier():
        source, name = spec, "agent"
    module = load_module(source, folder)
    found = getattr(module, name, None)
    if inspect.isfunction(found):
        found = users_code(source, found)
    if not isinstance(found, Agent):
        agents = [key for key, value in vars(module).items() if isinstance(value, Agent)]
        hint = nearest(name, agents) or (f" It has: {', '.join(agents)}." if agents else "")
        raise UsageError(f"{source} has no Agent named {name!r}.{hint} Write MODULE:NAME, FILE.py:NAME or FILE.toml.")
    return found
