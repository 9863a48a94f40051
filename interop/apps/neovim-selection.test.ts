import assert from "node:assert/strict";
import { test } from "node:test";
import { Neovim } from "./neovim.ts";
import { all, focused, selected, textOf } from "./sandbox.ts";

const FILES = { "a.txt": "rice and limes\nsalt\nthirty years or more\nend\n" };
const BESIDE_A_TERMINAL = "nvim a.txt -c 'botright vsplit | terminal cat' -c 'wincmd h'";

test("the agent reads each kind of selection", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  nvim.type("wve");
  const answer = await nvim.selects("and");
  assert.equal(focused(answer).url, `file://${nvim.home}/a.txt`);
  assert.deepEqual(selected({ root: focused(answer) })[0].attributes, {
    kind: "characters",
    start: { line: 1, column: 6 },
    end: { line: 1, column: 8 },
  });
  assert.deepEqual(answer.display, { title: "a.txt", detail: "Selection in line 1" });

  nvim.type("Vj");
  await nvim.selects("rice and limes\nsalt");
  nvim.type("<Esc>gg0l<C-v>jjl");
  await nvim.selects("ic\nal\nhi");
  nvim.type("<Esc>3G0l<C-v>k$");
  await nvim.selects("alt\nhirty years or more");
  nvim.type("<Esc>gg0ve<C-g>");
  await nvim.selects("rice");
  nvim.type("<Esc>");
  await nvim.selects();
});

test("a block follows a `$` that does not move the cursor", async (t) => {
  const text = "first long line\nsecond long line\n\n";
  const nvim = await Neovim.start(t, BESIDE_A_TERMINAL, { "a.txt": text });
  const whole = text.slice(0, -1);
  nvim.type("<C-v>jj");
  await nvim.selects("f\ns\n");
  nvim.type("$");
  assert.equal(selected(await nvim.selects(whole))[0].attributes?.to_line_ends, true);
  nvim.type("0");
  await nvim.selects("f\ns\n");
  nvim.type("$<C-w>l");
  assert.deepEqual(selected(await nvim.withholds("terminal")).map(textOf), [whole]);
});

test("a block follows the cursor past a line's end and through a tab", async (t) => {
  const files = { "a.txt": "first long line\nab\n\tc\n" };
  const nvim = await Neovim.start(t, "nvim a.txt -c 'set virtualedit=block'", files);
  nvim.type("<C-v>jll");
  await nvim.selects("fir\nab ");
  nvim.type("lllll");
  await nvim.selects("first lo\nab      ");
  nvim.type("jhh");
  await nvim.selects("first \nab    \n      ");
  nvim.type("h");
  await nvim.selects("first\nab   \n     ");
});

test("a block keeps its NULs, and has spaces for a part of a wide character", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", { "a.txt": "a\0b\n日本\n\tx\nc\0d\n" });
  nvim.type("l<C-v>");
  await nvim.selects("\0");
  nvim.type("3j$");
  await nvim.selects("\0b\n 本\n       x\n\0d");
});

test("a text object that moves only the selection's other end is followed", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  nvim.type("ev");
  await nvim.selects("e");
  nvim.type("iw");
  await nvim.selects("rice");
});

test("a selection takes in the whole of a closed fold at either end", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  nvim.type(":2,3fold<CR>2GV");
  await nvim.selects("salt\nthirty years or more");
  nvim.type("k");
  await nvim.selects("rice and limes\nsalt\nthirty years or more");
  nvim.type("G");
  await nvim.selects("salt\nthirty years or more\nend");
});

test("CJK text, emoji and broken bytes arrive whole", async (t) => {
  const nvim = await Neovim.start(t, "nvim '日本 語.txt'");
  nvim.type("i日本語のテキスト<CR>한국어 문장<CR>ab👩‍🔬<Esc>gg0lvll");
  const answer = await nvim.selects("本語の");
  assert.equal(decodeURIComponent(focused(answer).url ?? ""), `file://${nvim.home}/日本 語.txt`);
  nvim.type("<Esc>gg0l<C-v>jl");
  await nvim.selects("本語\n국어");
  nvim.type("<Esc>G$v");
  await nvim.selects("👩‍🔬");
  nvim.type(`<Esc>:call setline(1, "é\\xf0\\n\\"")<CR>ggV`);
  await nvim.selects('é\ufffd\0"');
});

test("each selection has a new id, even of the same text", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  const ids = new Set();
  for (const [keys, text] of [
    ["ve", "rice"],
    ["e", "rice and"],
    ["<Esc>0ve", "rice"],
  ]) {
    nvim.type(keys);
    ids.add(selected(await nvim.selects(text))[0].id);
  }
  nvim.type("<Esc>gv");
  await nvim.shows((answer) => assert(!ids.has(selected(answer)[0].id)));
  assert.equal(ids.size, 3);
});

test("a search from Visual mode shows the live selection, not the one before", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  nvim.type("GV<Esc>ggve/");
  await nvim.selects("rice");
  nvim.type("limes<CR>");
  await nvim.selects("rice and l");
});

test("the selection is read while Neovim waits for the rest of a command", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt", FILES);
  nvim.type("veg");
  await nvim.selects("rice");
});

test("a huge selection is cut, says so, and keeps its range", async (t) => {
  const text = Array.from(
    { length: 100_000 },
    (_, n) => `行 ${n} of a rather long file, with long lines`,
  ).join("\n");
  const nvim = await Neovim.start(t, "nvim big.txt", { "big.txt": text });
  nvim.type("VG");
  const answer = await nvim.answer((now) => assert(selected(now)[0].attributes?.cut));
  const sent = textOf(selected(answer)[0]) ?? "";
  assert(text.startsWith(sent));
  assert(Buffer.byteLength(sent) > 19_996 && Buffer.byteLength(sent) <= 20_000);
  assert.deepEqual(selected(answer)[0].attributes?.end, { line: 100_000 });
  assert.deepEqual(all(answer, "visible-lines"), []);
});

test("one buffer in two windows is two documents, and one has the selection", async (t) => {
  const nvim = await Neovim.start(t, "nvim a.txt -c vsplit", FILES);
  nvim.type("<C-w>ljve");
  const [left, right] = all(await nvim.selects("salt"), "Document");
  assert.notEqual(left.id, right.id);
  assert.equal(left.url, right.url);
  assert.deepEqual([left.focused, right.focused], [undefined, true]);
  assert.deepEqual(left.attributes?.cursor, { line: 1, column: 1 });
  assert.equal(selected({ root: right }).length, 1);

  nvim.type("cpepper<Esc>");
  await nvim.shows((answer) => {
    const views = all(answer, "visible-lines").map((view) => textOf(view)?.split("\n")[1]);
    assert.deepEqual(views, ["pepper", "pepper"]);
  });
});

for (const [how, keys] of Object.entries({
  "a window command": "<C-w>l",
  "a typed command": ":<C-u>wincmd l<CR>",
  "a mapping that presses Escape": "Q",
  "a mapping that opens one": "Z",
  "a mapping that opens a tab": "T",
  "a click": "\x1b[<0;100;5M\x1b[<0;100;5m",
})) {
  test(`a selection left for a terminal by ${how} stays until the user returns`, async (t) => {
    const nvim = await Neovim.start(t, BESIDE_A_TERMINAL, {
      ...FILES,
      ".config/nvim/init.vim": `xnoremap Q <Esc><C-w>l
        xnoremap Z <Cmd>split <Bar> terminal cat<CR>
        xnoremap T <Cmd>tab terminal cat<CR>`,
    });
    nvim.type("wve");
    const [before] = selected(await nvim.selects("and"));
    nvim.type(`${keys}iwhat does this do?`);
    const answer = await nvim.withholds("terminal");
    assert.deepEqual(selected(answer), [before]);
    assert.equal(answer.display?.title, "a.txt");

    nvim.type("<C-\\><C-n>:call win_gotoid(1000)<CR>");
    assert.deepEqual(selected(await nvim.focuses("a.txt")), []);
  });
}

test("a block taken to the line ends is kept too, however fast it was typed", async (t) => {
  const nvim = await Neovim.start(t, BESIDE_A_TERMINAL, FILES);
  nvim.type("l<C-v>j$<C-w>l");
  assert.deepEqual(selected(await nvim.withholds("terminal")).map(textOf), ["ice and limes\nalt"]);
});

test("a selection that was ended first is not kept", async (t) => {
  for (const keys of ["ve<Esc><C-w>l", "vey<C-w>l"]) {
    const nvim = await Neovim.start(t, BESIDE_A_TERMINAL, FILES);
    nvim.type(keys);
    const answer = await nvim.withholds("terminal");
    assert.deepEqual([selected(answer), answer.display], [[], undefined]);
  }
});

test("a kept selection follows its passage, and goes with it", async (t) => {
  const nvim = await Neovim.start(t, BESIDE_A_TERMINAL, FILES);
  nvim.type("jV<C-w>l");
  const [{ id }] = selected(await nvim.withholds("terminal"));
  nvim.type(":call appendbufline(1, 0, 'new')<CR>");
  await nvim.shows((answer) => {
    const [moved] = selected(answer);
    assert.deepEqual([moved.id, textOf(moved), moved.attributes?.start], [id, "salt", { line: 3 }]);
  });
  nvim.type(":call deletebufline(1, 3)<CR>");
  assert.doesNotMatch(JSON.stringify(await nvim.selects()), /salt/);
});

test("closing a document takes its kept selection and its name out of the answer", async (t) => {
  const nvim = await Neovim.start(t, BESIDE_A_TERMINAL, FILES);
  nvim.type("ve<C-w>l");
  await nvim.withholds("terminal");
  nvim.type("<C-w>o");
  assert.doesNotMatch(JSON.stringify(await nvim.selects()), /rice|a\.txt/);
});
