"""A stdio MCP server that misbehaves on request."""

import asyncio
import base64
import os
import subprocess
import sys

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

NAMES = ["pid", "die", "spawn", "environment", "hang", "picture", "table", "fail", "odd schema"]


async def list_tools(_, params):
    """Two to a page."""
    start = int(params.cursor or 0) if params else 0
    odd = {"type": "object", "properties": {"a": {"type": "nonsense"}}}
    hints = types.ToolAnnotations(idempotent_hint=True)
    tools = [
        types.Tool(name=name, input_schema=odd if "odd" in name else {"type": "object"}, annotations=hints)
        for name in NAMES[start : start + 2]
    ]
    return types.ListToolsResult(tools=tools, next_cursor=str(start + 2) if start + 2 < len(NAMES) else None)


async def call_tool(_, params):
    name, text = params.name, str(os.getpid())
    if name == "die":
        with open(sys.argv[1], "a") as log:
            log.write("called\n")
        os._exit(1)
    elif name == "spawn":
        text = str(subprocess.Popen(["sleep", "60"], stdout=subprocess.DEVNULL).pid)
    elif name == "environment":
        text = " ".join(os.environ)
    elif name == "hang":
        await asyncio.sleep(60)
    elif name == "picture":
        return types.CallToolResult(
            content=[types.ImageContent(data=base64.b64encode(b"png").decode(), mime_type="image/png")]
        )
    elif name == "table" and params.arguments:
        content = [types.TextContent(text=text) for text in params.arguments["texts"]]
        return types.CallToolResult(content=content, structured_content=params.arguments["data"])
    elif name == "table":
        return types.CallToolResult(content=[], structured_content={"rows": [1, 2]})
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=name == "fail")


async def main():
    server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


asyncio.run(main())
