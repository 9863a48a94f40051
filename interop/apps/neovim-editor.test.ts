import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Neovim } from "./neovim.ts";
import { AMBIENT, type Answer, all, eventually, focused, textOf } from "./sandbox.ts";

const FILES = {
  "a.txt": "rice and limes\n",
  "b.txt": "salt\n",
  "long.txt": Array.from({ length: 500 }, (_, n) => `line ${n + 1}\n`).join(""),
};

/** The titles in each tab, with a star on the tab that is on screen. */
const layout = (answer: Answer) =>
  all(answer, "tab")
    .map(
      (root) =>
        (root.visible === false ? "" : "*") + all({ root }, "Document").map((it) => it.title),
    )
    .join(" ");

test("ambient check passes on Neovim", async (t) => {
  const nvim = await Neovim.start(t, "nvim -p a.txt b.txt -c 'vsplit long.txt'", FILES);
  nvim.type("Vj");
  const answer = await nvim.selects("line 1\nline 2");
  assert.equal(answer.root.attributes?.via, "plugin");
  await nvim.run(AMBIENT, "check", "nvim");
  await assert.rejects(nvim.run(AMBIENT, "locate", focused(answer).id));
  nvim.type("<Esc>");
  assert.equal(nvim.descriptors()[0].for.pid, await nvim.evaluate("getpid()"));
});

test("tabs and windows follow the editor's", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  for (const [keys, wanted] of [
    [":vsplit b.txt<CR>", "*b.txt,a.txt"],
    ["<C-w>x", "*a.txt,b.txt"],
    [":tabnew long.txt<CR>", "a.txt,b.txt *long.txt"],
    [":tabmove 0<CR>", "*long.txt a.txt,b.txt"],
    [":call nvim_win_set_buf(1000, bufnr('long.txt'))<CR>", "*long.txt long.txt,b.txt"],
    ["gt<C-w>T", "long.txt b.txt *long.txt"],
    [":noautocmd edit a.txt<CR>", "long.txt b.txt *a.txt"],
    [":1tabclose<CR>", "b.txt *a.txt"],
    [":call nvim_buf_set_name(bufnr('b.txt'), 'c.txt')<CR>", "c.txt *a.txt"],
    [
      ":call nvim_open_win(bufnr('c.txt'), 0, {'win': 1000, 'split': 'left'})<CR>:tabonly<CR>",
      "*a.txt",
    ],
  ]) {
    nvim.type(keys);
    await nvim.shows((answer) => assert.equal(layout(answer), wanted, keys));
  }
  const state = `luaeval('{require("ambient.helper").status.problem, require("ambient.tree").failure}')`;
  assert.deepEqual(await nvim.evaluate(state), []);
});

test("after any keys, the edits add up to what a fresh start sends", async (t) => {
  const nvim = await Neovim.start(t, "nvim -n a.txt", FILES);
  const keys = `<C-w>v <C-w>s <C-w>w <C-w>x <C-w>H <C-w>T <C-w>o gt gT j G dd u <C-e> <C-d> ohi<Esc>
    :tabnew<CR> :tabmove0<CR> :close<CR> :e!b.txt<CR> :e!long.txt<CR> :e!.env<CR> :bwipe!<CR> :w<CR>
    :copen<CR> :set<C-v>032ft=c<CR> Vj<Esc>`.split(/\s+/);
  const plain = (answer: Answer) =>
    JSON.stringify([answer.root, answer.display], (name, value) => {
      if (name === "children" && value[0].role === "Text") return value.map(textOf);
      return name === "id" ? undefined : value;
    });
  let seed = 7;
  for (let round = 0; round < 6; round++) {
    for (let step = 0; step < 25; step++) {
      seed = (seed * 48271) % 0x7fffffff;
      nvim.type(`${keys[seed % keys.length]}<Esc>`);
      await nvim.evaluate("0");
    }
    nvim.type(`:vertical topleft split round-${round}<CR>`);
    await nvim.focuses(`round-${round}`);
    await nvim.evaluate("0");
    const edited = await nvim.answer(() => {});
    nvim.type(":Ambient off | Ambient on<CR>");
    await nvim.answer((fresh) => {
      assert.notEqual(fresh.instance, edited.instance);
      assert.equal(plain(edited), plain(fresh));
    });
  }
});

test("a hidden float is not on screen", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  const hides = (hidden: boolean) =>
    nvim.shows((answer) => {
      const root = all(answer, "window")[1];
      assert.equal(root.visible, hidden ? false : undefined);
      assert.deepEqual(all({ root }, "visible-lines").map(textOf), hidden ? [] : ["salt"]);
    });
  const float = "#{relative: 'editor', row: 1, col: 1, width: 20, height: 3, hide: v:true}";
  nvim.type(`:let win = nvim_open_win(bufadd('b.txt'), 0, ${float})<CR>`);
  await hides(true);
  for (const [config, hidden] of [
    ["#{hide: v:false}", false],
    ["#{hide: v:true}", true],
    ["#{split: 'right', win: 1000, hide: v:false}", false],
    [float, true],
  ] as const) {
    await nvim.unprompted(`call nvim_win_set_config(g:win, ${config})`);
    await hides(hidden);
  }
});

test("a document has a new id each time that it comes to a window", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  const first = focused(await nvim.focuses("a.txt")).id;
  nvim.type(":edit b.txt<CR>");
  await nvim.focuses("b.txt");
  nvim.type(":edit a.txt<CR>");
  assert.notEqual(focused(await nvim.focuses("a.txt")).id, first);
});

test("the cursor, the visible range and unsaved text are current", async (t) => {
  const nvim = await Neovim.start(t, "nvim long.txt", FILES);
  nvim.type("100Gzt20jA!");
  await nvim.shows((answer) => {
    assert.deepEqual(focused(answer).attributes, {
      filetype: "text",
      modified: true,
      lines: 500,
      cursor: { line: 120, column: 10 },
      visible_lines: { first: 100, last: 137 },
    });
    assert.equal(textOf(all(answer, "cursor-line")[0]), "line 120!");
  });
  nvim.type("<Esc>:write<CR>");
  await nvim.shows((answer) => assert.equal(focused(answer).attributes?.modified, false));
  nvim.type("<C-e>");
  await nvim.shows((answer) => {
    assert.match(textOf(all(answer, "visible-lines")[0]) ?? "", /^line 101\n.*\nline 138$/s);
  });
});

test("`modified` follows the options that change it", async (t) => {
  const nvim = await Neovim.start(t, "nvim -O a.txt b.txt", FILES);
  const reads = (...wanted: boolean[]) =>
    nvim.shows((answer) =>
      assert.deepEqual(
        all(answer, "Document").map((it) => it.attributes?.modified),
        wanted,
      ),
    );
  for (const [keys, modified] of [
    ["x", true],
    [":set nomodified<CR>", false],
    [":set fileformat=dos<CR>", true],
    [":noautocmd set fileformat=unix<CR>", false],
  ] as const) {
    nvim.type(keys);
    await reads(modified, false);
  }
  await nvim.unprompted("call setbufvar('b.txt', '&bomb', 1)");
  await reads(false, true);
});

test("an edit to another window's buffer is sent with no key", async (t) => {
  const nvim = await Neovim.start(t, "nvim -O a.txt b.txt", FILES);
  nvim.type(":call timer_start(200, {-> setbufline('b.txt', 1, 'pepper')})<CR>");
  await nvim.shows((answer) => assert.equal(textOf(all(answer, "visible-lines")[1]), "pepper"));
});

for (const [where, keys] of Object.entries({
  "the current window": "",
  "a window beside a terminal": ":botright vsplit | terminal cat<CR>",
})) {
  test(`the visible lines of ${where} follow a reload and a fold, with no key`, async (t) => {
    const nvim = await Neovim.start(t, "nvim a.txt", { "a.txt": "1\n2\n" });
    const sees = (last: number) =>
      nvim.shows((answer) => {
        assert.deepEqual(all(answer, "Document")[0].attributes?.visible_lines, { first: 1, last });
        assert.equal(textOf(all(answer, "visible-lines")[0])?.split("\n").length, last);
      });
    nvim.type(keys);
    await sees(2);
    nvim.write("a.txt", "1\n2\n3\n4\n5\n");
    await nvim.unprompted("checktime");
    await sees(5);
    nvim.write("a.txt", FILES["long.txt"]);
    await nvim.unprompted("checktime");
    await sees(38);
    await nvim.unprompted("call win_execute(1000, '2,12fold')");
    await sees(48);
  });
}

test("the diagnostics are those under the cursor, and move with their text", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt -S lint.lua", {
    ...FILES,
    "lint.lua": `vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), 1, {
      { lnum = 0, col = 0, end_col = 4, message = 'uncooked', severity = 2, source = 'chef', code = 7 },
      { lnum = 0, col = 9, end_col = 14, message = 'sour' },
    })`,
  });
  const reads = (...messages: string[]) =>
    nvim.shows((answer) => assert.deepEqual(all(answer, "diagnostic").map(textOf), messages));
  const [{ attributes }] = all(await reads("uncooked"), "diagnostic");
  assert.deepEqual(attributes, {
    severity: "warning",
    source: "chef",
    code: "7",
    line: 1,
    column: 1,
  });
  nvim.type("w");
  await reads();
  nvim.type("w");
  await reads("sour");

  const sourAt = (...places: number[][]) =>
    nvim.shows((answer) =>
      assert.deepEqual(
        all(answer, "diagnostic").map((it) => [
          textOf(it),
          it.attributes?.line,
          it.attributes?.column,
        ]),
        places.map((place) => ["sour", ...place]),
      ),
    );
  nvim.type("Oa new line above<Esc>0fl3l");
  await nvim.shows((answer) => {
    assert.deepEqual(focused(answer).attributes?.cursor, { line: 1, column: 10 });
    assert.deepEqual(all(answer, "diagnostic"), []);
  });
  nvim.type("j");
  await sourAt([2, 10]);
  nvim.type("bi12<Esc>$");
  await sourAt([2, 12]);
  await nvim.unprompted("call append(0, 'top')");
  await sourAt([3, 12]);
  nvim.type("dd");
  await sourAt();
  nvim.type("u$");
  await sourAt([3, 12]);
  nvim.type(":lua vim.diagnostic.reset()<CR>");
  await reads();
});

test("a diagnostic past the end of a line or of the file stands for its line", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.c -S lint.lua", {
    "a.c": "int a = 1\n\nlast line\n",
    "lint.lua": `vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), 1, {
      { lnum = 0, col = 9, end_col = 10, message = 'semicolon' },
      { lnum = 1, col = 0, end_col = 1, message = 'blank' },
      { lnum = 2, col = 0, end_lnum = 3, end_col = 0, message = 'whole' },
    })`,
  });
  for (const [keys, message] of [
    ["j", "blank"],
    ["j$", "whole"],
    ["ggA", "semicolon"],
  ]) {
    nvim.type(keys);
    await nvim.shows((answer) =>
      assert.deepEqual(all(answer, "diagnostic").map(textOf), [message]),
    );
  }
});

test("a killed helper comes back with the whole state, with no key", async (t) => {
  const nvim = await Neovim.start(t, "nvim -p a.txt b.txt", FILES);
  nvim.type("ve");
  const before = await nvim.selects("rice");
  process.kill(nvim.descriptors()[0].pid, "SIGKILL");
  await nvim.shows((answer) => assert.notEqual(answer.instance, before.instance));
  assert.equal(layout(await nvim.selects("rice")), "*a.txt b.txt");
  assert.equal(nvim.descriptors().length, 1);
});

test("a stopped helper neither blocks the editor nor grows a backlog", async (t) => {
  const wide = `${"x".repeat(99)}\n`.repeat(1000);
  const nvim = await Neovim.start(t, "nvim wide.txt", { "wide.txt": wide });
  await nvim.focuses("wide.txt");
  const [{ pid }] = nvim.descriptors();
  process.kill(pid, "SIGSTOP");
  try {
    for (let line = 1; line <= 40; line++) {
      nvim.type(`${line}GVG`);
      await sleep(10);
      nvim.type("<Esc>");
      await nvim.evaluate("0");
    }
    const keepingUp = `luaeval('require("ambient.helper").is_keeping_up()')`;
    assert.equal(await nvim.evaluate(keepingUp), false);
    nvim.type("ggOlast<Esc>V");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await nvim.selects("last");
});

for (const [which, pidOf] of Object.entries({
  editor: "getpid()",
  "terminal UI": "luaeval('vim.uv.os_getppid()')",
})) {
  test(`a killed ${which} leaves no provider, and the agent is told`, async (t) => {
    const nvim = await Neovim.start(t, "nvim a.txt", FILES);
    const pid = Number(await nvim.evaluate(pidOf));
    nvim.type("ve");
    await nvim.selects("rice");
    process.kill(pid, "SIGKILL");
    await nvim.noProviderIsLeft();
    const told = JSON.stringify(await nvim.ask());
    assert.match(told, /running/);
    assert.doesNotMatch(told, /rice/);
  });
}

test("off leaves nothing listening, on starts again, and quitting cleans up", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  await nvim.focuses("a.txt");
  nvim.type(":Ambient off<CR>");
  await nvim.noProviderIsLeft();
  nvim.type("cwbeans<Esc>:Ambient on<CR>V");
  await nvim.selects("beans and limes");
  nvim.type("<Esc>:qa!<CR>");
  await nvim.noProviderIsLeft();
});

test("it can be off from the start", async (t) => {
  const nvim = await Neovim.start(t, "nvim --cmd 'let g:ambient_enabled = v:false' a.txt", FILES);
  await nvim.evaluate("execute('sleep 300m')");
  assert(!fs.existsSync(nvim.providers));
});

test("show, checkhealth and help each work", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  const shown = async () => String(await nvim.evaluate("join(getline(1, '$'))"));
  nvim.type("wve:");
  await nvim.selects("and");
  nvim.type("Ambient show<CR>");
  assert.match(await shown(), /a\.txt.*selected/);
  nvim.type("q:checkhealth ambient<CR>");
  const health = await shown();
  assert.match(health, /A host can read Neovim/);
  assert.doesNotMatch(health, /ERROR|WARNING/);
  nvim.type(":help g:ambient_private<CR>");
  await nvim.focuses("ambient.txt");
});

test("show says in one line why it can't open a window", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  await nvim.focuses("a.txt");
  nvim.type(":messages clear<CR>q::Ambient show<CR>");
  assert.match(String(await nvim.evaluate("execute('messages')")), /^\nAmbient: [^\n]*E11[^\n]*$/);
});

test("a helper that cannot start leaves the editor working, and checkhealth says why", async (t) => {
  for (const [command, why] of [
    ["nvim --cmd 'let g:ambient_command = \"missing\"'", /`missing` is not a program/],
    ["mkdir -m 777 providers; nvim", /is not private/],
  ] as const) {
    const nvim = await Neovim.start(t, command);
    nvim.type("ihello<Esc>");
    assert.equal(await nvim.evaluate("getline(1)"), "hello");
    await eventually(async () => {
      nvim.type("<Esc>:checkhealth ambient<CR>");
      assert.match(String(await nvim.evaluate("join(getline(1, '$'))")), why);
    });
  }
});

test("the plugin loads when a plugin manager resets 'packpath'", async (t) => {
  const config = { ...FILES, ".config/nvim/init.lua": "vim.o.packpath = vim.env.VIMRUNTIME" };
  await (await Neovim.start(t, "nvim a.txt", config)).focuses("a.txt");
});
