import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import scene from "../scene.json" with { type: "json" };

export const AMBIENT: string =
  process.env.AMBIENT ?? join(import.meta.dirname, "../../target/debug/ambient");
export const APP_ID = "org.example.notes";

/** A running `ambient serve --tool` that shows the scene. */
export interface Provider {
  endpoint: URL;
  headers: { Authorization: string };
  /** The arguments of an `ambient mcp` that reads this provider. */
  bridge: string[];
  /** Resolves once the operations are being served. */
  apply(...operations: object[]): Promise<void>;
  stop(): Promise<void>;
}

/** Starts a provider in a folder of its own. Both go when the test ends. */
export async function serve(test: TestContext): Promise<Provider> {
  const folder = await mkdtemp(join(tmpdir(), "ambient-"));
  const child = spawn(AMBIENT, ["serve", "--tool", "--dir", folder, "--app-id", APP_ID], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  async function nextEvent(kind: string): Promise<Record<string, string>> {
    const { value: line } = await lines.next();
    const event = JSON.parse(line ?? assert.fail("`ambient serve` has exited"));
    assert.equal(event.event, kind);
    return event;
  }
  async function apply(...operations: object[]): Promise<void> {
    child.stdin.write(`${JSON.stringify([...operations, { op: "sync", seq: 1 }])}\n`);
    await nextEvent("synced");
  }
  async function stop(): Promise<void> {
    child.stdin.end();
    await exited;
  }
  test.after(async () => {
    await stop();
    await rm(folder, { recursive: true });
  });

  const { descriptor } = await nextEvent("ready");
  const { endpoint, token } = JSON.parse(await readFile(descriptor, "utf8"));
  const { id, rects } = scene.location;
  await apply({ op: "publish", root: scene.root }, { op: "place", id, rects });
  return {
    endpoint: new URL(endpoint),
    headers: { Authorization: `Bearer ${token}` },
    bridge: ["mcp", APP_ID, "--dir", folder],
    apply,
    stop,
  };
}
