// Runs one trial through Promptfoo's `evaluate`, in a folder that holds setup.json and tests.json.
//
// To the runner it looks like `codex exec`: the prompt comes on stdin, and Codex's own output and exit code go out.
// The library starts in half the time that the `promptfoo` command takes, and needs no database.
"use strict";

const { createHash } = require("node:crypto");
const { subscribe } = require("node:diagnostics_channel");
const { readFileSync, writeFileSync, writeSync } = require("node:fs");
const { Socket } = require("node:net");
const { join } = require("node:path");

const setup = JSON.parse(readFileSync("setup.json", "utf8"));
const tests = JSON.parse(readFileSync("tests.json", "utf8"));
const prompt = readFileSync(0, "utf8");

// Only Codex needs a network. With its telemetry off, Promptfoo would still call home to say that it is off.
function stayOffline() {
  const refuse = () => {
    throw new Error("Promptfoo has no network in a trial");
  };
  globalThis.fetch = async () => refuse();
  Socket.prototype.connect = refuse;
}

// The SDK keeps only a part of Codex's events, and none of a turn that fails. So pass them on as they come.
function relayCodex() {
  const codex = { exitCode: Promise.resolve(0) };
  subscribe("child_process", ({ process: child }) => {
    child.once("spawn", () => {
      if (child.spawnfile !== setup.codex) return;
      child.stdout.on("data", (chunk) => writeSync(1, chunk));
      child.stderr.on("data", (chunk) => writeSync(2, chunk));
      codex.exitCode = exitCodeOf(child);
      // The runner signals the whole group, and then waits only for us. Codex needs the time to flush its records.
      process.removeAllListeners("SIGTERM");
      process.once("SIGTERM", async () => process.exit((await codex.exitCode) || 1));
    });
  });
  return codex;
}

// Polled, because the SDK removes every listener from its child.
async function exitCodeOf(child) {
  while (child.exitCode === null && child.signalCode === null) await new Promise((wake) => setTimeout(wake, 20));
  return child.exitCode ?? 1;
}

// By digest, so that the nonce lies in no file that a command might come across.
function holdsNonce(answer, digest) {
  const candidates = Array.from(String(answer).matchAll(/(?=([0-9a-f]{32}))/g), (match) => match[1]);
  return candidates.some((candidate) => createHash("sha256").update(candidate).digest("hex") === digest);
}

function suite() {
  const config = {
    codex_path_override: setup.codex,
    skip_codex_version_check: true, // It would allow only the SDK's own Codex. Our reader checks the format.
    working_dir: setup.cwd,
    skip_git_repo_check: true,
    cli_env: Object.fromEntries(setup.variables.map((name) => [name, process.env[name]])),
    maxRetries: 0, // The runner decides what is tried again.
    thread_id: setup.thread, // Only a later turn has one.
    // All else is in Codex's config.toml. A `sandbox_mode` here would silently replace its permission profile.
  };
  return {
    basePath: setup.package, // Where the SDK is looked for first.
    providers: [{ id: "openai:codex-sdk", config }],
    // A function's result is never a reference. The provider unwraps one list of inputs, so give it one of ours.
    prompts: [() => JSON.stringify([{ type: "text", text: prompt }])],
    tests: tests.map(({ id, nonce_expected, nonce_sha256 }) => ({
      metadata: { trial: id },
      assert: [{ type: "javascript", value: (answer) => holdsNonce(answer, nonce_sha256) === nonce_expected }],
    })),
    extensions: [`file://${join(__dirname, "archive.cjs")}:afterEach`],
    writeLatestResults: false,
    sharing: false,
  };
}

async function main() {
  stayOffline();
  const { evaluate } = require(join(setup.package, "dist/src/index.cjs"));
  const codex = relayCodex();
  const evaluation = await evaluate(suite(), { cache: false, maxConcurrency: 1, timeoutMs: tests[0].timeout_ms });
  const { results } = await evaluation.toEvaluateSummary();
  const rows = results.map(({ testIdx, metadata, success, failureReason, error }) => {
    return { testIdx, trial: metadata?.trial, success, failureReason, error };
  });
  writeFileSync("rows.json", JSON.stringify(rows));
  return codex.exitCode;
}

main().then(process.exit, (error) => {
  writeSync(2, `${error}\n`);
  process.exit(1);
});
