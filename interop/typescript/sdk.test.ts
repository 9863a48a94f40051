// The official TypeScript SDK, 1.x, which knows only `initialize` and so can't watch.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CURRENT, EXTENSION, exercise, exerciseBridge, IDENTITY } from "./exercise.ts";
import { AMBIENT, serve } from "./provider.ts";

test("SDK 1.x lists, reads, locates and calls the tool, and is offered no watch", async (t) => {
  const { endpoint, headers } = await serve(t);
  const client = new Client(IDENTITY);
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  t.after(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(endpoint, { requestInit: { headers } }));

  assert.deepEqual(client.getServerCapabilities(), {
    resources: {},
    tools: {},
    experimental: { [EXTENSION]: { version: "0.2.4" } },
  });
  assert.deepEqual(await client.ping(), {});
  await exercise(client, -32002);
  await assert.rejects(client.subscribeResource({ uri: CURRENT }), { code: -32601 });
  assert.deepEqual(errors, []);
});

test("SDK 1.x reads through ambient mcp", async (t) => {
  const provider = await serve(t);
  const client = new Client(IDENTITY);
  t.after(() => client.close());
  await client.connect(new StdioClientTransport({ command: AMBIENT, args: provider.bridge }));
  await exerciseBridge(client, provider);
});
