// MCP's own conformance suite: the scenarios that apply to a server of two resources and one tool.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify, stripVTControlCharacters } from "node:util";
import { withToken } from "./front.ts";
import { serve } from "./provider.ts";

const SUITE = join(import.meta.dirname, "../node_modules/.bin/conformance");
const EXPECTED_FAILURES = join(import.meta.dirname, "../expected-failures.yml");
const SCENARIOS = {
  "2026-07-28": [
    "resources-list",
    "sep-2164-resource-not-found",
    "tools-list",
    "http-header-validation",
    "server-stateless",
    "caching",
    "dns-rebinding-protection",
  ],
  "2025-11-25": ["server-initialize", "ping"],
};

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`MCP ${revision} scenario ${scenario} fails only where expected`, async (t) => {
      const url = await withToken(t, await serve(t));
      const options = {
        url,
        scenario,
        "spec-version": revision,
        "expected-failures": EXPECTED_FAILURES,
      };
      const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
      // It exits with 1 on a failure that is not listed, and on a listed one that passes.
      const { stdout } = await promisify(execFile)(SUITE, ["server", ...args]).catch((error) =>
        assert.fail(`${error.stdout}${error.stderr}`),
      );
      const tally = stripVTControlCharacters(stdout).match(/Passed: [1-9].*/);
      assert(tally, `no check passed:\n${stdout}`);
      t.diagnostic(tally[0]);
    });
  }
}
