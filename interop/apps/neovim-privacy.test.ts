// These look at every byte that the plugin writes to its helper, and not only at the answers.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { type TestContext, test } from "node:test";
import { Neovim } from "./neovim.ts";
import { AMBIENT, all, eventually } from "./sandbox.ts";

const SECRET = "TOKEN=hunter2\n";

async function start(t: TestContext, files: Record<string, string>, command = "nvim") {
  const nvim = new Neovim(t);
  const tap = `#!/bin/bash\nexec '${AMBIENT}' "$@" < <(tee -a ~/sent)\n`;
  const config = `vim.g.ambient_command = '${nvim.write("tap", tap, 0o755)}'`;
  nvim.write(".config/nvim/plugin/tap.lua", config);
  for (const [name, text] of Object.entries(files)) nvim.write(name, text);
  await nvim.launch(command);
  return nvim;
}

/** Types a command, selects all that it shows, and waits for that window to be withheld. */
async function opens(nvim: Neovim, command: string, why = "private") {
  nvim.type("<Esc>:tabnew | tabonly! | file between<CR>");
  await nvim.focuses("between");
  nvim.type(`:bwipe! | silent ${command}<CR>ggVG`);
  const answer = await nvim.withholds(why).catch((error) => assert.fail(`${command}: ${error}`));
  assert.equal(answer.display, undefined);
}

async function neverSent(nvim: Neovim, forbidden: RegExp) {
  nvim.type("<Esc>:tabnew the-end<CR>");
  await eventually(() => assert.match(nvim.read("sent"), /the-end/));
  assert.doesNotMatch(nvim.read("sent"), forbidden);
}

test("a selection in .env.local is never sent, nor is its name or a diagnostic", async (t) => {
  const nvim = await start(t, { ".env.local": SECRET }, "nvim .env.local");
  nvim.type(":lua vim.diagnostic.set(vim.api.nvim_create_namespace('t'), 0,");
  nvim.type(" {{lnum = 0, col = 0, message = 'hunter2 is weak'}})<CR>V");
  const answer = await nvim.withholds("private");
  assert.deepEqual([all(answer, "Document"), answer.display], [[], undefined]);
  await neverSent(nvim, /hunter2|\.env/);
});

test("keys, credential stores and password managers' files are never sent", async (t) => {
  const names = `.env prod.env .ENV.Production .envrc .ssh/work id_ed25519 tls/server.key a.pem.bak
    app.env.local token.json secrets.txt .pg_service.conf
    .aws/credentials .netrc .git-credentials .config/gh/hosts.yml .cargo/credentials.toml
    secrets.yaml secrets_LOCAL_41.yaml pass.Ab3dEf9hIjK1m/Xy12Zq-bank.txt gopass-edit123/secret
    tmp/2837461923/app.yaml ansible-local-77x/tmpab.yml .bash_history
    .git/addp-hunk-edit.diff .histfile .zhistory ConsoleHost_history.txt .bash_history.1 .config/hub
    .m2/settings.xml env.production secrets.yaml.old.bak-20240131`.split(/\s+/);
  const nvim = await start(t, Object.fromEntries(names.map((name) => [name, SECRET])));
  for (const name of names) await opens(nvim, `edit ${name}`);
  await neverSent(nvim, /hunter2/);
});

test("a compressed private file is never sent", async (t) => {
  const names = ["prod.env", "secrets.yaml", ".bash_history.2"];
  const nvim = await start(t, Object.fromEntries(names.map((name) => [name, SECRET])));
  await nvim.run("gzip", ...names);
  for (const name of names) await opens(nvim, `edit ${name}.gz`);
  await neverSent(nvim, /hunter2/);
});

test("files with names that are only alike are shared", async (t) => {
  const nvim = await start(t, {});
  const names = "env.rs env.test.ts environment.md keys.lua credentials/mod.rs pass.c app.log.1";
  for (const name of names.split(" ")) {
    nvim.type(`:edit ${name}<CR>`);
    await nvim.focuses(path.basename(name));
  }
});

test("a link does not make a private file public", async (t) => {
  const nvim = await start(t, { ".env": SECRET, one: SECRET, two: SECRET, "store/work": SECRET });
  const links = {
    notes: ".env",
    ".env.a": "one",
    hop: ".env.b",
    ".env.b": "two",
    "x/.ssh": "../store",
  };
  fs.mkdirSync(path.join(nvim.home, "x"));
  for (const [name, to] of Object.entries(links)) fs.symlinkSync(to, path.join(nvim.home, name));
  for (const name of ["notes", ".env.a", "hop", "x/.ssh/work"]) await opens(nvim, `edit ${name}`);
  await neverSent(nvim, /hunter2/);
});

test("a key folder that is kept elsewhere is private there too", async (t) => {
  const files = { "dotfiles/keys/work": SECRET };
  const nvim = await start(t, files, "ln -s dotfiles/keys .ssh; nvim");
  await opens(nvim, "edit dotfiles/keys/work");
  await neverSent(nvim, /hunter2/);
});

test("private text stays private under another name", async (t) => {
  const nvim = await start(t, { ".env.1": SECRET, ".env.2": SECRET, ".env.3": SECRET });
  await opens(nvim, "edit .env.1 | silent saveas saved.txt");
  await opens(nvim, "bwipe saved.txt | silent edit saved.txt");
  await opens(nvim, "edit .env.2 | silent file renamed.txt");
  await opens(nvim, "edit .env.3 | silent write copy.txt | silent edit copy.txt");
  await opens(nvim, "edit draft.txt | silent read .env.3");
  await opens(nvim, "Ambient off | silent edit .env.1 | silent file other.txt | Ambient on");
  await neverSent(nvim, /hunter2/);
});

test("a copy that is made with no event is private too", async (t) => {
  const nvim = await start(t, { ".env": `A=1\n${SECRET}`, "plain.txt": SECRET });
  for (const command of [
    "edit .env | noautocmd silent write a.txt | silent edit a.txt",
    "edit .env | silent execute 'noautocmd 2write b.txt' | noautocmd silent edit b.txt",
    "edit .env | noautocmd silent write c.txt | bwipe c.txt | silent edit c.txt",
    "edit d.txt | silent read .env | noautocmd silent write | bwipe | silent edit d.txt",
    "packadd nvim.tohtml | silent edit .env | silent execute 'TOhtml'",
    "edit plain.txt | let b:ambient_private = 1 | silent execute 'TOhtml page.html'",
    "bwipe plain.txt page.html | silent edit page.html",
  ]) {
    await opens(nvim, command);
  }
  await neverSent(nvim, /hunter2/);
});

test("a copy of a shared buffer is shared, as is a file opened from a private one", async (t) => {
  const nvim = await start(t, { ".env": SECRET, "a.txt": "rice\n" }, "nvim .env");
  await nvim.withholds("private");
  nvim.write("fresh.txt", "salt\n");
  nvim.write("found.txt", "pepper\n");
  for (const [command, title] of [
    ["vimgrep /pepper/ found.txt", "found.txt"],
    ["edit .env | silent edit fresh.txt", "fresh.txt"],
    ["edit a.txt | noautocmd silent write b.txt | silent edit b.txt", "b.txt"],
    ["packadd nvim.tohtml | silent execute 'TOhtml page.html'", "page.html"],
  ]) {
    nvim.type(`:silent ${command}<CR>`);
    await nvim.focuses(title);
  }
});

test("a private key is known wherever in a buffer it is read to", async (t) => {
  const key = `a comment\n-----BEGIN OPENSSH PRIVATE KEY-----\n${SECRET}`;
  const nvim = await start(t, { "k.txt": key, "z.txt": key });
  await nvim.run("gzip", "z.txt");
  for (const source of ["k.txt", "z.txt.gz", "!cat k.txt"]) {
    await opens(nvim, `enew | call setline(1, range(100)) | silent $read ${source}`);
  }
  await neverSent(nvim, /hunter2/);
});

test("a shared buffer is withdrawn as it gets a private name, even at a prompt", async (t) => {
  const nvim = await start(t, { "draft.txt": "public\n" }, "nvim draft.txt");
  nvim.type("V");
  await nvim.selects("public");
  nvim.type(":<C-u>saveas .env | echo 'a' | echo 'b'<CR>");
  await nvim.shows((answer) => assert.doesNotMatch(JSON.stringify(answer), /public|draft/));
  nvim.type("<CR>ohunter2");
  await neverSent(nvim, /hunter2|\.env/);
});

test("diffs of a private file are never sent", async (t) => {
  const patch = (name: string) => `diff --git a/${name} b/${name}\n@@ -1 +1 @@\n`;
  const nvim = await start(t, {
    ".env": SECRET,
    "older.txt": SECRET,
    "ok.patch": `${patch("main.c")}+fine\n`,
    "a.patch": `${patch("main.c")}${" context\n".repeat(100)}${patch("app/.env")}+${SECRET}`,
    COMMIT_EDITMSG: `Subject\n\n${patch(".env")}+${SECRET}`,
  });
  await opens(nvim, "edit .env | silent diffsplit older.txt");
  await opens(nvim, "edit a.patch");
  await opens(nvim, "edit COMMIT_EDITMSG");
  nvim.type("<Esc>:edit ok.patch<CR>");
  await nvim.focuses("ok.patch");
  nvim.type(":silent $read !tail -3 a.patch<CR>");
  await nvim.withholds("private");
  await neverSent(nvim, /hunter2/);
});

test("a private key is known by its text, also when it is pasted or reloaded", async (t) => {
  const key = `-----BEGIN OPENSSH PRIVATE KEY-----\n${SECRET}`;
  const nvim = await start(t, { deploy: key, later: "nothing yet\n" });
  await opens(nvim, "edit deploy");
  nvim.type("y:enew<CR>");
  await nvim.focuses("[No Name]");
  nvim.type("p");
  await nvim.withholds("private");
  nvim.type(":edit later<CR>");
  await nvim.focuses("later");
  nvim.write("later", key);
  nvim.type(":edit<CR>");
  await nvim.withholds("private");
  await neverSent(nvim, /hunter2/);
});

test("buffers that can show any file's text are withheld unless the user says so", async (t) => {
  const nvim = await start(t, { ".env": SECRET }, "cat .env | nvim -");
  await nvim.withholds("special");
  const fill = "call setline(1, readfile('.env'))";
  await opens(nvim, `edit fugitive:///repo/.git//0a1b2c | ${fill}`, "special");
  await opens(nvim, `enew | setlocal buftype=nofile | ${fill}`, "special");
  await opens(nvim, "vimgrep /TOKEN/j .env | copen", "special");
  await opens(nvim, `edit vault://host/.env | let b:ambient_share = 1 | ${fill}`);
  await opens(nvim, "execute 'terminal cat .env; cat' | let b:ambient_share = 1", "terminal");
  nvim.type("<Esc>:enew | setlocal buftype=nofile | let b:ambient_share = 1<CR>iscratch<Esc>V");
  await nvim.selects("scratch");
  await neverSent(nvim, /hunter2|\.env/);
});

test("a buffer's own settings take effect in any window, with no key", async (t) => {
  const nvim = await start(t, { "a.txt": "rice\n", "b.txt": "salt\n" }, "nvim -p a.txt b.txt");
  const titles = (...wanted: string[]) =>
    nvim.shows((answer) =>
      assert.deepEqual(
        all(answer, "Document").map((it) => it.title),
        wanted,
      ),
    );
  nvim.type(":vnew c.txt | setlocal buftype=nofile | vnew d.txt<CR>");
  await titles("d.txt", "a.txt", "b.txt");
  await nvim.unprompted("call setbufvar('a.txt', 'ambient_private', v:true)");
  await titles("d.txt", "b.txt");
  await nvim.unprompted("lua vim.b[2].ambient_private = true");
  await titles("d.txt");
  await nvim.unprompted("call setbufvar('c.txt', 'ambient_share', 1)");
  await titles("d.txt", "c.txt");
  await nvim.unprompted("lua vim.b[3].ambient_share = nil");
  await titles("d.txt");
});

test("users add patterns, and a mistake in them withholds everything", async (t) => {
  const names = ["books/2024.Ledger", "my journal/may.md", "work/hr/pay.csv", "a/b/c/plan.md"];
  const nvim = await start(t, {
    ...Object.fromEntries(names.map((name) => [name, SECRET])),
    ".config/nvim/init.lua": `vim.g.ambient_private = { '*.ledger', 'my journal/', '~/work/hr', 'a/**/plan.md' }`,
  });
  for (const name of names) await opens(nvim, `edit ${name}`);
  nvim.type("<Esc>:edit other/work/hr/open.md | tabnew late.md<CR>");
  await nvim.focuses("late.md");
  const titles = (wanted: string[]) =>
    nvim.shows((answer) =>
      assert.deepEqual(
        all(answer, "Document").map((it) => it.title),
        wanted,
      ),
    );
  await titles(["open.md", "late.md"]);
  nvim.type(":let g:ambient_private = ['open.*']<CR>");
  await titles(["late.md"]);
  nvim.type(":let g:ambient_private = ['*.{a,b}']<CR>");
  await titles([]);
  nvim.type("<CR>:unlet g:ambient_private<CR>");
  await titles(["late.md"]);
  nvim.type(":let b:ambient_private = v:true<CR>");
  await titles([]);
  await neverSent(nvim, /hunter2/);
});
