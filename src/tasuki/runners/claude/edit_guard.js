// A Claude Code mod that lets Tasuki look before and after each edit. See edit_guard.py.
import { COMMAND } from "./command.js";

const LONGEST_WAIT_MS = 600_000; // Tasuki may be waiting for a person's answer about another call.

async function ask($, step, { tool, tool_use_id, file_path, notebook_path }) {
  try {
    const call = { tool, tool_use_id, file_path, notebook_path };
    const stdin = JSON.stringify({ step, call, cwd: await $.session.cwd() });
    const { stdout } = await $.process.run(COMMAND, { stdin, timeoutMs: LONGEST_WAIT_MS });
    return JSON.parse(stdout);
  } catch {
    // Claude Code would skip a hook that throws, and go on with the call.
    return { refusal: "Tasuki could not check this call. Try again." };
  }
}

export function register(on) {
  on("tool.call", { tool: ["Edit", "Write", "NotebookEdit"] }, async ($, call, next) => {
    const before = await ask($, "before", call);
    if (before.refusal) return { deny: before.refusal };

    const checked = { ...call, ...before.call }; // It has the path that Tasuki has judged.
    const result = await next(checked);
    if (!result.isError) return result;

    const after = await ask($, "failed", checked);
    return after.refusal ? { deny: after.refusal } : result;
  });
}
