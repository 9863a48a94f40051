// The official TypeScript client, 2.x.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import {
  Client,
  type ClientOptions,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CURRENT, EXTENSION, exercise, exerciseBridge, IDENTITY, read } from "./exercise.ts";
import { AMBIENT, type Provider, serve } from "./provider.ts";

const NEGOTIATING: ClientOptions = { versionNegotiation: { mode: "auto" } };
const MODES: [name: string, options: ClientOptions, revision: string][] = [
  ["by default", {}, "2025-11-25"],
  ["negotiating", NEGOTIATING, "2026-07-28"],
  ["pinned", { versionNegotiation: { mode: { pin: "2026-07-28" } } }, "2026-07-28"],
];

async function connect(t: TestContext, options: ClientOptions, transport: Transport) {
  const client = new Client(IDENTITY, options);
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  t.after(() => client.close());
  await client.connect(transport);
  return { client, errors };
}

function http({ endpoint, headers }: Provider): Transport {
  return new StreamableHTTPClientTransport(endpoint, { requestInit: { headers } });
}

for (const [mode, options, revision] of MODES) {
  test(`client 2.x, ${mode}, lists, reads, locates and calls the tool`, async (t) => {
    const { client, errors } = await connect(t, options, http(await serve(t)));
    // A client that dislikes the discovery result falls back to `initialize` without a word.
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    const capabilities = client.getServerCapabilities();
    const declared = revision === "2026-07-28" ? "extensions" : "experimental";
    assert.deepEqual(capabilities?.[declared], { [EXTENSION]: { version: "0.2.4" } });
    // This client reports an older revision's -32002 under today's code.
    await exercise(client, -32602);
    assert.deepEqual(errors, []);
  });

  test(`client 2.x, ${mode}, reads through ambient mcp`, async (t) => {
    const provider = await serve(t);
    const stdio = new StdioClientTransport({ command: AMBIENT, args: provider.bridge });
    const { client, errors } = await connect(t, options, stdio);
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    await exerciseBridge(client, provider);
    assert.deepEqual(errors, []);
  });
}

test("client 2.x watches, hears of a change, and sees a graceful end", async (t) => {
  const provider = await serve(t);
  const { client, errors } = await connect(t, NEGOTIATING, http(provider));
  const notice = Promise.withResolvers<string>();
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
    notice.resolve(params.uri);
  });
  const watch = await client.listen({
    resourceSubscriptions: [CURRENT, "ambient://other"],
    resourcesListChanged: true,
  });
  assert.deepEqual(watch.honoredFilter, { resourceSubscriptions: [CURRENT] });

  await provider.apply({ op: "display", title: "Changed" });
  assert.equal(await notice.promise, CURRENT);
  assert.deepEqual((await read(client, CURRENT)).display, { title: "Changed" });
  await provider.stop();
  assert.equal(await watch.closed, "graceful");
  assert.deepEqual(errors, []);
});
