// A plug-in for OpenCode that passes its hooks on to the repository's plug-ins in the sandbox.
//
// The agent's code can take over that side. So nothing with a login is sent there, and only texts
// are taken from a reply: never a path, a variable or a setting.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const EVENTS = /^(session|message|file|todo|permission)\./;

class Host {
  #child;
  #waiting = new Map();
  #lastId = 0;

  constructor(command, context) {
    this.command = command;
    this.context = context;
  }

  /** Run a hook, and return its output as the plug-ins have changed it. */
  async call(hook, input, output) {
    const id = ++this.#lastId;
    const reply = await new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      this.send({ id, hook, input, output });
    });
    if (reply.error) throw new Error(String(reply.error));
    return reply.output ?? {};
  }

  send(message) {
    if (!this.#child) this.#start(); // A command that kills the host gets rid of no guard.
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #start() {
    const [program, ...args] = this.command;
    const options = { cwd: this.context.directory, stdio: ["pipe", "pipe", "ignore"] };
    this.#child = spawn(program, args, options);
    this.#child.stdin.on("error", () => {});
    this.#child.on("error", () => this.#ended()).on("exit", () => this.#ended());
    createInterface({ input: this.#child.stdout }).on("line", (line) => this.#receive(line));
    this.send(this.context);
  }

  #receive(line) {
    try {
      const reply = JSON.parse(line);
      // Tasuki puts each line that is no JSON into the transcript.
      if (reply.notice) process.stdout.write(`Plug-in: ${JSON.stringify(reply.notice)}\n`);
      this.#waiting.get(reply.id)?.(reply);
      this.#waiting.delete(reply.id);
    } catch {}
  }

  #ended() {
    this.#child = undefined;
    for (const resolve of this.#waiting.values()) {
      resolve({ error: "The repository's plug-ins stopped before they answered." });
    }
    this.#waiting.clear();
  }
}

function takeText(target, changed, key) {
  if (typeof changed?.[key] === "string") target[key] = changed[key];
}

function takeTexts(target, changed) {
  if (Array.isArray(changed)) target.splice(0, target.length, ...changed.map(String));
}

export async function bridge({ directory, worktree, project }, { command }) {
  const host = new Host(command, { directory, worktree, project });
  // No code of the workspace may run while OpenCode starts, so events wait for the first prompt.
  let earlyEvents = [];

  return {
    async event({ event }) {
      if (!EVENTS.test(event.type)) return;
      if (earlyEvents) earlyEvents.push(event);
      else host.send({ hook: "event", input: { event } });
    },

    async "chat.message"(input, output) {
      for (const event of earlyEvents ?? []) host.send({ hook: "event", input: { event } });
      earlyEvents = undefined;
      const changed = await host.call("chat.message", input, output);
      output.parts.forEach((part, index) => {
        if (part.type === "text") takeText(part, changed.parts?.[index], "text");
      });
    },

    async "experimental.chat.system.transform"({ sessionID }, output) {
      const changed = await host.call("experimental.chat.system.transform", { sessionID }, output);
      takeTexts(output.system, changed.system);
    },

    async "experimental.session.compacting"(input, output) {
      const changed = await host.call("experimental.session.compacting", input, output);
      takeTexts(output.context, changed.context);
      takeText(output, changed, "prompt");
    },

    async "tool.execute.before"(input, output) {
      const changed = await host.call("tool.execute.before", input, output);
      // Tasuki judges the command as it is after this.
      if (input.tool === "bash") takeText(output.args, changed.args, "command");
    },

    async "tool.execute.after"(input, output) {
      const changed = await host.call("tool.execute.after", input, output);
      takeText(output, changed, "output");
    },
  };
}
