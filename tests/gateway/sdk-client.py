"""Lists tools and makes calls with the official Python SDK, 1.x or 2.x, and prints what it got as JSON.

Its one argument is JSON: `calls`, and either `url` and `token`, or `command` and `args`.
"""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

plan = json.loads(sys.argv[1])


def transport():
    if "url" in plan:
        http = create_mcp_http_client(headers={"Authorization": f"Bearer {plan['token']}"})
        return streamable_http_client(plan["url"], http_client=http)
    env = {name: os.environ[name] for name in ("HOME", "PATH")}
    return stdio_client(mcp.StdioServerParameters(command=plan["command"], args=plan["args"], env=env))


@asynccontextmanager
async def connected():
    if hasattr(mcp, "Client"):
        async with mcp.Client(transport()) as client:
            yield client, client.protocol_version
    else:
        async with transport() as streams, mcp.ClientSession(*streams[:2]) as session:
            yield session, (await session.initialize()).protocolVersion


async def main():
    async with connected() as (client, revision):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        texts = [(await client.call_tool(call["name"], call["arguments"])).content[0].text for call in plan["calls"]]
    print(json.dumps({"revision": revision, "tools": tools, "texts": texts}))


asyncio.run(main())
