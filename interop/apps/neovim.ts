// A real Neovim on a pseudo-terminal, and the official client reading it through `ambient mcp`.

import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import type { TestContext } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { AMBIENT, type Answer, eventually, focused, Sandbox, selected, textOf } from "./sandbox.ts";

// As a terminal with the kitty keyboard protocol sends it, so that it can't be taken for Alt.
const KEYS: Record<string, string> = { Esc: "\x1b[27u", CR: "\r" };

export class Neovim extends Sandbox {
  readonly #agent = new Client({ name: "test", version: "0" });
  #terminal?: ChildProcess;
  #evaluated = 0;

  /** Installs the plugin, writes `files`, and starts the agent and then `command`. */
  static async start(test: TestContext, command: string, files: Record<string, string> = {}) {
    const nvim = new Neovim(test);
    for (const [name, text] of Object.entries(files)) nvim.write(name, text);
    await nvim.launch(command);
    return nvim;
  }

  async launch(command: string): Promise<void> {
    // Nothing here answers Neovim's questions about the terminal.
    Object.assign(this.env, { TERM: "xterm-256color", NVIM_NOTTYFAST: "1", SHELL: "/bin/sh" });
    await this.run(AMBIENT, "install", "nvim");
    const transport = { command: AMBIENT, args: ["mcp", "nvim"], env: this.env };
    await this.#agent.connect(new StdioClientTransport(transport));
    this.defer(() => this.#agent.close());

    this.#terminal = this.spawn("script", "-qec", `stty cols 120 rows 40; ${command}`, "/dev/null");
    // Keys that came sooner would meet a terminal that is still in line mode.
    let screen = "";
    this.#terminal.stdout?.on("data", (bytes) => {
      screen = (screen + bytes).slice(-1e6);
    });
    await eventually(() => assert(screen.includes("\x1b[?1049h"), "Neovim did not start"));
    this.defer(() => {
      this.#terminal?.kill("SIGKILL");
      return this.noProviderIsLeft();
    });
  }

  /** Types keys, written as in a mapping: `<Esc>`, `<CR>` and `<C-w>`. `<lt>` is `<`. */
  type(keys: string): void {
    const bytes = keys.replace(/<(Esc|CR|lt|C-.)>/g, (_, key: string) => {
      if (key === "lt") return "<";
      return KEYS[key] ?? String.fromCharCode(key.charCodeAt(2) & 0x1f);
    });
    this.#terminal?.stdin?.write(bytes);
  }

  /** The value of a Vim expression, once the keys so far have been taken. For Normal mode. */
  evaluate(expression: string): Promise<unknown> {
    const name = `value-${this.#evaluated++}`;
    this.type(`:call writefile([json_encode(${expression})], $HOME . '/${name}')<CR>`);
    return eventually(() => JSON.parse(this.read(name)));
  }

  /** Has a timer run a command once the keys so far have been taken, so that no key follows it. */
  async unprompted(command: string): Promise<void> {
    const name = `value-${this.#evaluated++}`;
    this.write(`${name}.vim`, `${command}\ncall writefile([], $HOME . '/${name}')\n`);
    const source = `{-> timer_start(0, {-> execute('source ~/${name}.vim')})}`;
    this.type(`:autocmd SafeState * ++once call timer_start(0, ${source})<CR>`);
    await eventually(() => this.read(name));
  }

  ask() {
    return this.#agent.callTool({ name: "context_current" });
  }

  /** Waits until the agent reads an answer that passes `check`. */
  shows(check: (answer: Answer) => void): Promise<Answer> {
    return eventually(async () => {
      const result = await this.ask();
      const answer = result.structuredContent as Answer | undefined;
      assert(answer?.root, JSON.stringify(result));
      check(answer);
      return answer;
    });
  }

  /** Waits until the agent reads exactly these selections. */
  selects(...texts: string[]): Promise<Answer> {
    return this.shows((answer) => assert.deepEqual(selected(answer).map(textOf), texts));
  }

  /** Waits until the focus is on the document with this title. */
  focuses(title: string): Promise<Answer> {
    return this.shows((answer) => assert.equal(focused(answer).title, title));
  }

  /** Waits until the focus is on a window whose buffer is withheld. */
  withholds(why: string): Promise<Answer> {
    return this.shows((answer) => assert.deepEqual(focused(answer).attributes, { withheld: why }));
  }
}
