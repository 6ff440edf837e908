"""A server on the Python SDK 1.x, over that SDK's own WebSocket transport. It prints its port."""

import socket

import uvicorn
from mcp.server.fastmcp import FastMCP
from mcp.server.websocket import websocket_server

server = FastMCP("python-websocket")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


async def app(scope, receive, send):
    async with websocket_server(scope, receive, send) as streams:
        await server._mcp_server.run(*streams, server._mcp_server.create_initialization_options())


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="warning")).run([listener])
