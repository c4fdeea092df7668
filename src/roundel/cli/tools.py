"""`mcp` and `skills`."""

import os
from typing import Any

import click

from roundel.base.extras import needs_extra, require_extra
from roundel.cli.agents import agent_options
from roundel.cli.output import EXIT_ERROR, diverted, json_option, one_line, print_json, print_table, say, warn
from roundel.cli.stores import store_option


@click.command()
@click.option(
    "--http", "port", metavar="PORT", type=click.IntRange(1, 65535), help="Serve at /mcp on loopback, not over stdio."
)
@click.option("--tools-only", is_flag=True, help="Serve the agent's tools and not the agent.")
@click.option("--description", default="", help="What a client's model reads about the agent.")
@store_option
@agent_options
def mcp(port: int | None, tools_only: bool, description: str, store: str | None, as_json: bool, **given: Any) -> None:
    """Serve an agent (with --agent or --model) or a set of tools (without) to MCP clients."""
    require_extra("mcp", "mcp")
    import asyncio

    from roundel import mcp_server
    from roundel.cli.turns import with_store
    from roundel.config.setup import Setup

    setup = Setup(**given).over()
    with diverted():  # over stdio, standard output is the wire
        if tools_only or not (setup.agent or setup.model):
            agent = setup.build(mcp_server.Relay(), defaults=not (setup.tools or setup.mcp or setup.skills))
            server = mcp_server.tools_server(agent)
        else:
            agent = with_store(setup.build(), store)
            server = mcp_server.agent_server(agent, description)
    with agent:
        if port is None:
            return asyncio.run(mcp_server.serve_stdio(server))
        given_token = os.environ.get("ROUNDEL_TOKEN")
        token = given_token or os.urandom(24).hex()
        shown = "ROUNDEL_TOKEN" if given_token else token
        warn(f"Serving at http://127.0.0.1:{port}/mcp. Clients send the header: Authorization: Bearer {shown}")
        with needs_extra("mcp"):
            import uvicorn

        uvicorn.run(mcp_server.http_app(server, token), host="127.0.0.1", port=port, log_level="warning")


@click.group()
def skills() -> None:
    """Look at Agent Skills."""


@skills.command("list")
@click.argument("folders", metavar="[DIR]...", nargs=-1)
@click.option("--skills", "more", metavar="DIR", multiple=True, help="The same as naming the folder.")
@json_option
def list_(folders: tuple[str, ...], more: tuple[str, ...], as_json: bool) -> int:
    """The skills in or below the folders (this one by default), and what is wrong with any that is left out."""
    from roundel.tools.skills import find_skills

    found, problems = find_skills(*(folders + more or ["."]))
    if as_json:
        print_json([{"name": s.name, "description": s.description, "folder": s.folder} for s in found.values()])
    elif found:
        print_table(
            ["skill", "description"], [(skill.name, one_line(skill.description, 100)) for skill in found.values()]
        )
    else:
        say("No skill was found. A skill is a folder with a SKILL.md.")
    for problem in problems:
        warn(problem, fg="yellow")
    return EXIT_ERROR if problems else 0
