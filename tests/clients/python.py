"""A session of the official Python client on each transport. `run` starts it."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

url, command, cluster, skills = sys.argv[1:]


async def session(name, server):
    async with Client(server) as client:
        assert "search" in [tool.name for tool in (await client.list_tools()).tools]
        # The client checks this against the tool's output schema.
        assert (await client.call_tool("list_indices", {})).structured_content
        assert (await client.call_tool("test_error_handling", {})).is_error

        added = f"python_{name}"
        async with client.listen(tools_list_changed=True) as changes:
            text = Path(skills, "test_simple_text.toml").read_text()
            Path(skills, f"{added}.toml").write_text(text.replace("test_simple_text", added))
            await anext(aiter(changes))
        assert (await client.call_tool(added, {})).content[0].text.startswith("version: ")
        print(f"Python client, {name}, {client.protocol_version}: ok")


stdio = StdioServerParameters(command=command, env={"ES_HOST": cluster, "ES_SKILLS": skills})
asyncio.run(asyncio.wait_for(session("http", url), 120))
asyncio.run(asyncio.wait_for(session("stdio", stdio_client(stdio)), 120))
