// A real Neovim on a pseudo-terminal, and the official client reading it through `ambient mcp`.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { AMBIENT, eventually, focused, Sandbox, selected, textOf } from "./sandbox.ts";

// As a terminal with the kitty keyboard protocol sends it, so that it can't be taken for Alt.
const KEYS = { Esc: "\x1b[27u", CR: "\r" };
export class Neovim extends Sandbox {
  #agent = new Client({ name: "test", version: "0" });
  #terminal;
  #evaluated = 0;
  /** Installs the plugin, writes `files`, and starts the agent and then `command`. */
  static async start(test, command, files = {}) {
    const nvim = new Neovim(test);
    for (const [name, text] of Object.entries(files)) nvim.write(name, text);
    await nvim.launch(command);
    return nvim;
  }
  async launch(command) {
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
  type(keys) {
    const bytes = keys.replace(/<(Esc|CR|lt|C-.)>/g, (_, key) => {
      if (key === "lt") return "<";
      return KEYS[key] ?? String.fromCharCode(key.charCodeAt(2) & 0x1f);
    });
    this.#terminal?.stdin?.write(bytes);
  }
  /** The value of a Vim expression, once the keys so far have been taken. For Normal mode. */
  evaluate(expression) {
    const name = `value-${this.#evaluated++}`;
    this.type(`:call writefile([json_encode(${expression})], $HOME . '/${name}')<CR>`);
    return eventually(() => JSON.parse(this.read(name)));
  }
  ask() {
    return this.#agent.callTool({ name: "context_current" });
  }
  /** Waits until the agent reads an answer that passes `check`. */
  shows(check) {
    return eventually(async () => {
      const result = await this.ask();
      const answer = result.structuredContent;
      assert(answer?.root, JSON.stringify(result));
      check(answer);
      return answer;
    });
  }
  /** Waits until the agent reads exactly these selections. */
  selects(...texts) {
    return this.shows((answer) => assert.deepEqual(selected(answer).map(textOf), texts));
  }
  /** Waits until the focus is on the document with this title. */
  focuses(title) {
    return this.shows((answer) => assert.equal(focused(answer).title, title));
  }
  /** Waits until the focus is on a window whose buffer is withheld. */
  withholds(why) {
    return this.shows((answer) => assert.deepEqual(focused(answer).attributes, { withheld: why }));
  }
}
