// A provider in Node. Each line that you type is a note, and the last one is selected.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const options = ["--app-id", "org.example.notes", "--name", "Notes", "--no-locate"];
const helper = spawn("ambient", ["serve", ...options], { stdio: ["pipe", "ignore", "inherit"] });
helper.on("exit", (status) => process.exit(status ?? 1));

/** One line is one snapshot. @param {object[]} operations */
const send = (...operations) => helper.stdin.write(`${JSON.stringify(operations)}\n`);

const notes = { id: "notes", role: "List", title: "Notes" };
send({ op: "publish", root: { id: "app", role: "Application", children: [notes] } });

/** @type {object[]} */
let previous = [];
let count = 0;
for await (const text of createInterface({ input: process.stdin })) {
  const note = { id: `note-${++count}`, role: "Text", content: [{ type: "text", text }] };
  const selected = { ...note, selected: true, focused: true };
  send(...previous, { op: "set", parent: "notes", element: selected });
  // `set` replaces all of an element's fields, so this takes the selection off again.
  previous = [{ op: "set", element: note }];
}

// The helper exits at the end of its input, and removes its descriptor.
helper.stdin.end();
