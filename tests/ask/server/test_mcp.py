import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dureader import Collection
from helpers import COMMAND, ENVIRONMENT, SAMPLE

mcp = pytest.importorskip("mcp")

from dureader_ask.server import starting  # noqa: E402
from dureader_ask.server.mcp_tools import make_server  # noqa: E402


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
            assert "借期为【三十天】" in answer["marked"] and answer["line"] == 11
            assert (await client.call_tool("files", {})).structured_content["files"] == ["notes.md"]
            refused = await client.call_tool("search", {"question": "借期", "only": "*.pdf"})
            assert refused.is_error and "no file" in refused.content[0].text

    with ThreadPoolExecutor(1) as pool:  # the browser's tests leave a loop running in this thread
        pool.submit(asyncio.run, session()).result()


def test_until_it_is_ready_a_tool_says_how_far_it_is(monkeypatch):
    indexed = threading.Event()
    monkeypatch.setattr(starting, "PATIENCE", 0.01)
    monkeypatch.setattr(starting, "under_way", ["indexing file 3 of 9"])
    start = starting.Starting(lambda: indexed.wait(60) and Collection(SAMPLE / "notes.md"))

    async def session():
        async with mcp.Client(make_server(start.ready, None, "1")) as client:
            early = await client.call_tool("search", {"question": "借期"})
            assert early.is_error and "file 3 of 9" in early.content[0].text
            indexed.set()
            start.result.result()
            assert not (await client.call_tool("search", {"question": "借期"})).is_error

    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, session()).result()
