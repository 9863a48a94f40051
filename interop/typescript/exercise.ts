import assert from "node:assert/strict";
import scene from "../scene.json" with { type: "json" };
import type { Provider } from "./provider.ts";

export const CURRENT = "ambient://current";
export const EXTENSION = "io.github.ambientcontextprotocol/context";
export const IDENTITY = { name: "ambient-interop", version: "1" };
const LOCATION = "ambient://location/";
const TOOL = "context_current";

/** What both generations of the TypeScript client have. */
interface Client {
  listResources(): Promise<{ resources: { uri: string }[] }>;
  listResourceTemplates(): Promise<{ resourceTemplates: { uriTemplate: string }[] }>;
  readResource(params: { uri: string }): Promise<{ contents: Record<string, unknown>[] }>;
  listTools(): Promise<{ tools: { name: string }[] }>;
  callTool(params: { name: string }): Promise<Record<string, unknown>>;
}

export async function read(client: Client, uri: string): Promise<Record<string, unknown>> {
  const { contents } = await client.readResource({ uri });
  const [{ text, ...entry }, ...others] = contents;
  assert.deepEqual([entry, others], [{ uri, mimeType: "application/json" }, []]);
  return JSON.parse(String(text));
}

/** Lists, reads, locates and calls the tool. `notFound` is the code of an unknown resource. */
export async function exercise(client: Client, notFound: number): Promise<void> {
  const { resources } = await client.listResources();
  const { resourceTemplates } = await client.listResourceTemplates();
  assert.deepEqual(
    [...resources.map((each) => each.uri), ...resourceTemplates.map((each) => each.uriTemplate)],
    [CURRENT, `${LOCATION}{id}`],
  );

  const answer = await read(client, CURRENT);
  assert.deepEqual(answer.root, scene.root);
  assert.deepEqual(await read(client, LOCATION + scene.location.id), scene.location);
  // The second id makes the client send `Mcp-Name` in base64.
  for (const id of ["never-issued", "caf\u00e9"]) {
    await assert.rejects(read(client, LOCATION + id), { code: notFound });
  }

  const result = await callTool(client);
  assert.deepEqual(result.structuredContent, answer);
  assert.deepEqual(JSON.parse(textOf(result)), answer);
}

/** Reads through `ambient mcp`, while the provider runs and after it has quit. */
export async function exerciseBridge(client: Client, provider: Provider): Promise<void> {
  const call = async (): Promise<string> => textOf(await client.callTool({ name: TOOL }));
  assert.match(textOf(await callTool(client)), /and limes/);
  await provider.apply({ op: "text", id: scene.location.id, text: "lentils" });
  assert.match(await call(), /lentils/);
  await provider.stop();
  assert.match(await call(), /no provider is running/);
}

async function callTool(client: Client): Promise<Record<string, unknown>> {
  const { tools } = await client.listTools();
  assert(tools.some((tool) => tool.name === TOOL));
  await assert.rejects(client.callTool({ name: "no_such_tool" }), { code: -32602 });
  const result = await client.callTool({ name: TOOL });
  assert(!result.isError);
  return result;
}

function textOf(result: Record<string, unknown>): string {
  return (result.content as { text: string }[]).map((block) => block.text).join("\n");
}
