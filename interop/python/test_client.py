"""The official Python client."""

import json
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from provider import AMBIENT, SCENE, serve

CURRENT = "ambient://current"
LOCATION = "ambient://location/"
TOOL = "context_current"
EXTENSION = {"io.github.ambientcontextprotocol/context": {"version": "0.2.4"}}

pytestmark = pytest.mark.anyio
each_mode = pytest.mark.parametrize(
    ("mode", "revision"),
    [("legacy", "2025-11-25"), ("auto", "2026-07-28"), ("2026-07-28", "2026-07-28")],
)


@asynccontextmanager
async def connect(provider, mode):
    # The HTTP client keeps its default read timeout of 5 s, which a quiet watch must outlive.
    async with (
        httpx2.AsyncClient(headers=provider.headers, trust_env=False) as http,
        Client(streamable_http_client(provider.endpoint, http_client=http), mode=mode) as client,
    ):
        yield client


async def read(client, uri):
    [entry] = (await client.read_resource(uri)).contents
    assert (str(entry.uri), entry.mime_type) == (uri, "application/json")
    return json.loads(entry.text)


async def error_code(call):
    with pytest.raises(MCPError) as raised:
        await call
    return raised.value.code


async def tool_text(client):
    return "\n".join(block.text for block in (await client.call_tool(TOOL)).content)


@each_mode
async def test_lists_reads_locates_and_calls_the_tool(mode, revision):
    async with serve() as provider, connect(provider, mode) as client:
        # A client that dislikes the discovery result falls back to `initialize` without a word.
        assert client.protocol_version == revision
        if mode == "legacy":
            assert client.server_capabilities.experimental == EXTENSION
        if mode == "auto":
            assert client.server_capabilities.extensions == EXTENSION

        [resource] = (await client.list_resources()).resources
        [template] = (await client.list_resource_templates()).resource_templates
        assert (str(resource.uri), template.uri_template) == (CURRENT, LOCATION + "{id}")

        answer = await read(client, CURRENT)
        assert answer["root"] == SCENE["root"]
        assert await read(client, LOCATION + SCENE["location"]["id"]) == SCENE["location"]
        not_found = -32002 if mode == "legacy" else -32602
        for unknown in ["never-issued", "caf\u00e9"]:
            assert await error_code(read(client, LOCATION + unknown)) == not_found

        assert [tool.name for tool in (await client.list_tools()).tools] == [TOOL]
        assert (await client.call_tool(TOOL)).structured_content == answer
        assert json.loads(await tool_text(client)) == answer
        assert await error_code(client.call_tool("no_such_tool")) == -32602


async def test_watch_outlives_a_silence_hears_of_a_change_and_ends_cleanly():
    async with (
        serve() as provider,
        connect(provider, "auto") as client,
        client.listen(resource_subscriptions=[CURRENT, "ambient://other"]) as watch,
    ):
        assert watch.honored.resource_subscriptions == [CURRENT]
        await anyio.sleep(6)
        await provider.apply({"op": "display", "title": "Changed"})
        assert (await anext(watch)).uri == CURRENT
        assert (await read(client, CURRENT))["display"] == {"title": "Changed"}
        await provider.stop()
        # This raises if the stream closes without its final result.
        assert [notice async for notice in watch] == []


@each_mode
async def test_reads_through_ambient_mcp(mode, revision):
    async with serve() as provider:
        bridge = stdio_client(StdioServerParameters(command=AMBIENT, args=provider.bridge))
        async with Client(bridge, mode=mode) as client:
            assert client.protocol_version == revision
            assert TOOL in [tool.name for tool in (await client.list_tools()).tools]
            assert "and limes" in await tool_text(client)
            await provider.stop()
            assert "no provider is running" in await tool_text(client)
