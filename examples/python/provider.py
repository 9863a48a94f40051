"""A provider in Python. Each line that you type is a note, and the last one is selected."""

import json
import subprocess
import sys

COMMAND = ["ambient", "serve", "--app-id", "org.example.notes", "--name", "Notes", "--no-locate"]

# The helper exits at the end of its input, and removes its descriptor.
with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as helper:

    def send(*operations: dict[str, object]) -> None:
        """One line is one snapshot."""
        assert helper.stdin
        helper.stdin.write(json.dumps(operations).encode() + b"\n")
        helper.stdin.flush()

    notes = {"id": "notes", "role": "List", "title": "Notes"}
    send({"op": "publish", "root": {"id": "app", "role": "Application", "children": [notes]}})

    previous: list[dict[str, object]] = []
    for number, line in enumerate(sys.stdin, 1):
        content = [{"type": "text", "text": line.rstrip("\r\n")}]
        note = {"id": f"note-{number}", "role": "Text", "content": content}
        selected = {**note, "selected": True, "focused": True}
        send(*previous, {"op": "set", "parent": "notes", "element": selected})
        # `set` replaces all of an element's fields, so this takes the selection off again.
        previous = [{"op": "set", "element": note}]

sys.exit(helper.returncode)
