import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import COMMAND, ENVIRONMENT, SAMPLE

mcp = pytest.importorskip("mcp")


def test_the_sdks_client_searches_asks_and_lists():
    arguments = [*COMMAND[1:], "mcp", str(SAMPLE / "notes.md")]
    command = mcp.StdioServerParameters(
        command=COMMAND[0], args=arguments, env=os.environ | ENVIRONMENT
    )

    async def session():
        async with mcp.Client(command) as client:
            tools = {tool.name: tool.description for tool in (await client.list_tools()).tools}
            assert set(tools) == {"search", "ask", "files"} and "search again" in tools["search"]
            found = await client.call_tool("search", {"question": "借期", "top_k": 1})
            assert "三十天" in found.structured_content["sections"][0]["text"]
            answer = (
                await client.call_tool("ask", {"question": "借期是多久？"})
            ).structured_content
            assert "三十天" in answer["text"] and answer["line"] == 11
            assert (await client.call_tool("files", {})).structured_content["files"] == ["notes.md"]
            refused = await client.call_tool("search", {"question": "借期", "only": "*.pdf"})
            assert refused.is_error and "no file" in refused.content[0].text

    with ThreadPoolExecutor(1) as pool:  # the browser's tests leave a loop running in this thread
        pool.submit(asyncio.run, session()).result()
