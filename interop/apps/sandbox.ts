// A home folder with nothing in it, the `ambient` command, and ways to look at an answer.

import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export const REPOSITORY = path.resolve(import.meta.dirname, "../..");
export const AMBIENT = path.resolve(REPOSITORY, process.env.AMBIENT ?? "target/debug/ambient");
const PATIENCE_MS = 20_000;

export interface Element {
  id: string;
  role: string;
  subrole?: string;
  title?: string;
  url?: string;
  content?: { text: string }[];
  selected?: true;
  focused?: true;
  hovered?: true;
  visible?: boolean;
  attributes?: Record<string, unknown>;
  children?: Element[];
}

export interface Answer {
  instance: string;
  root: Element;
  display?: { title: string; detail?: string };
}

export interface Descriptor {
  pid: number;
  for: { id: string; pid: number };
}

const walk = (element: Element): Element[] => [element, ...(element.children ?? []).flatMap(walk)];

/** The elements that have this role or subrole, in order. */
export const all = ({ root }: { root: Element }, kind: string): Element[] =>
  walk(root).filter((element) => element.role === kind || element.subrole === kind);
export const selected = ({ root }: { root: Element }): Element[] =>
  walk(root).filter((element) => element.selected);
/** The innermost element that has the focus. */
export const focused = ({ root }: Answer): Element =>
  walk(root).findLast((element) => element.focused) ?? root;
export const textOf = (element: Element): string | undefined => element.content?.[0].text;

/** Runs `attempt` until it stops throwing. Past the deadline, its last error is the test's. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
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
  readonly home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "ambient-")));
  readonly providers = path.join(this.home, "providers");
  readonly env: Record<string, string> = {
    HOME: this.home,
    PATH: process.env.PATH ?? "",
    LANG: "C.UTF-8",
    AMBIENT_CONTEXT_DIR: this.providers,
  };
  readonly #cleanups: (() => unknown)[] = [];

  constructor(test: TestContext) {
    test.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
      fs.rmSync(this.home, { recursive: true, maxRetries: 5 });
    });
  }

  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  write(name: string, text: string, mode?: number): string {
    const file = path.join(this.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode });
    return file;
  }

  read(name: string): string {
    return fs.readFileSync(path.join(this.home, name), "utf8");
  }

  /** Starts a program that ends with the test. */
  spawn(program: string, ...args: string[]): ChildProcessWithoutNullStreams {
    const child = spawn(program, args, { cwd: this.home, env: this.env });
    child.stderr.pipe(process.stderr);
    const exit = once(child, "exit");
    this.defer(() => child.kill("SIGKILL") && exit);
    return child;
  }

  /** Runs a program to its end. It throws unless the status is 0. */
  async run(program: string, ...args: string[]): Promise<string> {
    const options = { cwd: this.home, env: this.env, maxBuffer: 1 << 26 };
    return (await promisify(execFile)(program, args, options)).stdout;
  }

  /** Waits for an answer, as `ambient current` reads it, that passes `check`. */
  answer(check: (answer: Answer) => void): Promise<Answer> {
    return eventually(async () => {
      const answer = JSON.parse(await this.run(AMBIENT, "current", "--json"));
      check(answer);
      return answer;
    });
  }

  descriptors(): Descriptor[] {
    const names = fs.existsSync(this.providers) ? fs.readdirSync(this.providers) : [];
    return names
      .filter((name) => name.endsWith(".json"))
      .map((name) => JSON.parse(this.read(`providers/${name}`)));
  }

  async noProviderIsLeft(): Promise<void> {
    await eventually(() => assert.equal(this.descriptors().length, 0));
  }
}
