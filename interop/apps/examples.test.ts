import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { AMBIENT, all, eventually, REPOSITORY, Sandbox, selected, textOf } from "./sandbox.ts";

for (const [program, script] of [
  ["python3", "python/provider.py"],
  ["node", "node/provider.mjs"],
]) {
  test(`${script} serves what is typed, conforms, and cleans up`, async (t) => {
    const sandbox = new Sandbox(t);
    sandbox.env.PATH = `${path.dirname(AMBIENT)}:${sandbox.env.PATH}`;
    const example = sandbox.spawn(program, path.join(REPOSITORY, "examples", script));
    example.stdin.write('rice\r\n"ライム"\n');
    await sandbox.answer((answer) => {
      assert.deepEqual(all(answer, "Text").map(textOf), ["rice", '"ライム"']);
      assert.deepEqual(selected(answer).map(textOf), ['"ライム"']);
    });
    await sandbox.run(AMBIENT, "check");
    example.stdin.end();
    assert.deepEqual(await once(example, "exit"), [0, null]);
    assert.deepEqual(sandbox.descriptors(), []);
  });
}

interface Rect {
  x: number;
  y: number;
  w: number;
  h: number;
}

/** The box around the blue pixels in Xvfb's screen file. Only the selected row is blue. */
function highlighted(screen: string): Rect {
  // An XWD file: a header of big-endian words, a colour map, then pixels of 32 bits.
  const xwd = fs.readFileSync(screen);
  const word = (index: number) => xwd.readUInt32BE(4 * index);
  const [start, width, height, stride] = [word(0) + 12 * word(19), word(4), word(5), word(12)];
  let [left, top, right, bottom] = [width, height, -1, -1];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      // The list fades at its edges, so the shade varies.
      const pixel = start + y * stride + 4 * x;
      if (xwd[pixel] - xwd[pixel + 2] < 40) continue;
      [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), y];
    }
  }
  assert(right >= 0, "no row is drawn as selected");
  return { x: left, y: top, w: right - left + 1, h: bottom - top + 1 };
}

test("locate gives the rectangle in which the GUI draws a task", async (t) => {
  const sandbox = new Sandbox(t);
  const screen = ["-screen", "0", "1024x768x24", "-fbdir", sandbox.home];
  const xvfb = sandbox.spawn("Xvfb", "-displayfd", "1", "-nolisten", "tcp", ...screen);
  sandbox.defer(() => xvfb.kill() && once(xvfb, "exit"));
  const [display] = await once(xvfb.stdout, "data");
  // One point is then one pixel.
  Object.assign(sandbox.env, { DISPLAY: `:${display}`.trim(), WINIT_X11_SCALE_FACTOR: "1" });
  sandbox.spawn(path.join(REPOSITORY, "examples/gui/target/debug/ambient-example-gui"));

  const xdotool = (command: string) => sandbox.run("xdotool", ...command.split(" "));
  const locate = async (id: string): Promise<{ state: string; rects: Rect[] }> =>
    JSON.parse(await sandbox.run(AMBIENT, "locate", id, "--json"));
  const tasks = all(
    await sandbox.answer((now) => assert.equal(all(now, "task").length, 30)),
    "task",
  );
  const window = (await eventually(() => xdotool("search --onlyvisible --name Tasks"))).trim();
  await xdotool(`windowfocus ${window}`);

  /** Clicks where `locate` says that a task is, and compares the place with the screen. */
  const click = (id: string, also: (rect: Rect) => boolean = () => true) =>
    eventually(async () => {
      const [rect] = (await locate(id)).rects;
      assert(also(rect), JSON.stringify(rect));
      await xdotool(
        `mousemove ${Math.round(rect.x + 20)} ${Math.round(rect.y + rect.h / 2)} click 1`,
      );
      const [row] = selected(JSON.parse(await sandbox.run(AMBIENT, "current", "--json")));
      assert.deepEqual([row?.id, row?.hovered], [id, true]);
      const drawn = highlighted(path.join(sandbox.home, "Xvfb_screen0"));
      const edges = ({ x, y, w, h }: Rect) => [x, y, x + w, y + h];
      const error = Math.max(...edges(rect).map((edge, i) => Math.abs(edge - edges(drawn)[i])));
      // The outermost pixel is the button's outline.
      assert(error <= 1.5, JSON.stringify({ rect, drawn }));
      t.diagnostic(JSON.stringify({ rect, drawn }));
      return rect;
    });

  const first = await click(tasks[2].id);
  assert.equal((await locate(tasks[29].id)).state, "offscreen");
  await click(tasks[7].id, ({ h }) => h < first.h);
  await xdotool(`windowmove ${window} 400 250`);
  await click(tasks[2].id, ({ x, y }) => x === first.x + 280 && y === first.y + 170);
  await xdotool("key ctrl+plus ctrl+plus");
  await click(tasks[2].id, ({ h }) => Math.abs(h - first.h * 1.2) < 0.1);
  await xdotool("click --repeat 40 --delay 5 5");
  await click(tasks[28].id);
  assert.equal((await locate(tasks[2].id)).state, "offscreen");
  await sandbox.run(AMBIENT, "check");

  await xdotool("key Delete");
  await eventually(async () => assert.equal((await locate(tasks[28].id)).state, "gone"));
});
