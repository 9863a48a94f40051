// A home folder with nothing in it, the `ambient` command, and ways to look at an answer.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
export const REPOSITORY = path.resolve(import.meta.dirname, "../..");
export const AMBIENT = path.resolve(REPOSITORY, process.env.AMBIENT ?? "target/debug/ambient");
const PATIENCE_MS = 20000;
const walk = (element) => [element, ...(element.children ?? []).flatMap(walk)];
/** The elements that have this role or subrole, in order. */
export const all = ({ root }, kind) =>
  walk(root).filter((element) => element.role === kind || element.subrole === kind);
export const selected = ({ root }) => walk(root).filter((element) => element.selected);
/** The innermost element that has the focus. */
export const focused = ({ root }) => walk(root).findLast((element) => element.focused) ?? root;
export const textOf = (element) => element.content?.[0].text;
/** Runs `attempt` until it stops throwing. Past the deadline, its last error is the test's. */
export async function eventually(attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(20);
    }
  }
}
export class Sandbox {
  home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "ambient-")));
  providers = path.join(this.home, "providers");
  env = {
    HOME: this.home,
    PATH: process.env.PATH ?? "",
    LANG: "C.UTF-8",
    AMBIENT_CONTEXT_DIR: this.providers,
  };
  #cleanups = [];
  constructor(test) {
    test.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
      fs.rmSync(this.home, { recursive: true, maxRetries: 5 });
    });
  }
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }
  write(name, text, mode) {
    const file = path.join(this.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode });
    return file;
  }
  read(name) {
    return fs.readFileSync(path.join(this.home, name), "utf8");
  }
  /** Starts a program that ends with the test. */
  spawn(program, ...args) {
    const child = spawn(program, args, { cwd: this.home, env: this.env });
    child.stderr.pipe(process.stderr);
    const exit = once(child, "exit");
    this.defer(() => child.kill("SIGKILL") && exit);
    return child;
  }
  /** Runs a program to its end. It throws unless the status is 0. */
  async run(program, ...args) {
    const options = { cwd: this.home, env: this.env, maxBuffer: 1 << 26 };
    return (await promisify(execFile)(program, args, options)).stdout;
  }
  /** Waits for an answer, as `ambient current` reads it, that passes `check`. */
  answer(check) {
    return eventually(async () => {
      const answer = JSON.parse(await this.run(AMBIENT, "current", "--json"));
      check(answer);
      return answer;
    });
  }
  descriptors() {
    const names = fs.existsSync(this.providers) ? fs.readdirSync(this.providers) : [];
    return names
      .filter((name) => name.endsWith(".json"))
      .map((name) => JSON.parse(this.read(`providers/${name}`)));
  }
  async noProviderIsLeft() {
    await eventually(() => assert.equal(this.descriptors().length, 0));
  }
}
