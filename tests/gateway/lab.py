"""Our own test server, on the SDK. `lab.py [http|sse|oauth|token FD]`, where FD is a listening socket."""

import os
import socket
import sys
from pathlib import Path

import anyio
from mcp import MCPError
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import Completion, ToolAnnotations
from pydantic import BaseModel

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


class Sum(BaseModel):
    total: int


def build(**settings):
    lab = MCPServer("lab", instructions="The lab closes at five.", log_level="WARNING", **settings)

    @lab.tool(structured_output=False)
    async def echo(text: str) -> str:
        """Say it back."""
        with Path(os.environ.get("LAB_LOG", os.devnull)).open("a") as log:
            print(text, file=log)
        return f"echo: {text}"

    @lab.tool(title="Add up", annotations=ToolAnnotations(read_only_hint=True, idempotent_hint=True), meta={"k": "v"})
    async def add(a: int, b: int) -> Sum:
        """Add two numbers."""
        return Sum(total=a + b)

    @lab.tool()
    async def picture() -> Image:
        return Image(data=PNG, format="png")

    @lab.tool()
    async def fail() -> str:
        raise ToolError("The beaker broke.")

    @lab.tool()
    async def refuse() -> str:
        raise MCPError(-32042, "Not today.", {"why": "closed"})

    @lab.tool()
    async def count(ctx: Context, mark: str = "") -> str:
        """Report two steps. With a `mark`, wait to be cancelled, and then make that file."""
        for step in (1, 2):
            await ctx.report_progress(step, 2, f"step {step}")
        if mark:
            try:
                await anyio.sleep_forever()
            finally:
                Path(mark).touch()
        return "counted"

    @lab.prompt()
    def greet(who: str) -> str:
        return f"Greet {who}."

    @lab.resource("lab://notes")
    def notes() -> str:
        return "Wear goggles."

    @lab.resource("lab://shelf/{number}")
    def shelf(number: str) -> str:
        return f"Shelf {number} is empty."

    @lab.completion()
    async def complete(ref, argument, context):
        return Completion(values=[f"{argument.value}da"])

    return lab


def serve(kind, listener):
    import uvicorn
    from authority import OneToken, guarded_by

    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    lab = build(**guarded_by(url) if kind == "oauth" else {})
    app = lab.sse_app() if kind == "sse" else lab.streamable_http_app()
    uvicorn.Server(uvicorn.Config(OneToken(app) if kind == "token" else app, log_level="warning")).run([listener])


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
    else:
        build().run()
