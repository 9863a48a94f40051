"""A running `ambient serve --tool` that shows the scene."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

INTEROP = Path(__file__).parent.parent
AMBIENT = os.environ.get("AMBIENT", str(INTEROP.parent / "target/debug/ambient"))
APP_ID = "org.example.notes"
SCENE = json.loads((INTEROP / "scene.json").read_bytes())
TEST_SECONDS = 60


class Provider:
    endpoint: str
    headers: dict[str, str]

    def __init__(self, process: Process, folder: str) -> None:
        assert process.stdin
        assert process.stdout
        self._process = process
        self._input = process.stdin
        self._events = BufferedByteReceiveStream(process.stdout)
        self.bridge = ["mcp", APP_ID, "--dir", folder]

    async def start(self) -> None:
        ready = await self._next_event("ready")
        descriptor = json.loads(await anyio.Path(ready["descriptor"]).read_bytes())
        self.endpoint = descriptor["endpoint"]
        self.headers = {"Authorization": f"Bearer {descriptor['token']}"}
        place = {"op": "place", "id": SCENE["location"]["id"], "rects": SCENE["location"]["rects"]}
        await self.apply({"op": "publish", "root": SCENE["root"]}, place)

    async def apply(self, *operations: dict[str, Any]) -> None:
        """Returns once the operations are being served."""
        line = json.dumps([*operations, {"op": "sync", "seq": 1}])
        await self._input.send(f"{line}\n".encode())
        await self._next_event("synced")

    async def stop(self) -> None:
        await self._input.aclose()
        await self._process.wait()

    async def _next_event(self, kind: str) -> dict[str, Any]:
        event: dict[str, Any] = json.loads(await self._events.receive_until(b"\n", 65536))
        assert event["event"] == kind
        return event


@asynccontextmanager
async def serve() -> AsyncIterator[Provider]:
    """Runs a provider in a folder of its own, and puts a time limit on what uses it."""
    with TemporaryDirectory() as folder, anyio.fail_after(TEST_SECONDS):
        command = [AMBIENT, "serve", "--tool", "--dir", folder, "--app-id", APP_ID]
        async with await anyio.open_process(command, stderr=None) as process:
            provider = Provider(process, folder)
            await provider.start()
            yield provider
