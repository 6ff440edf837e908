"""A server on the Python SDK 2.x, over stdio."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("python-modern")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


server.run()
