// Runs a repository's plug-ins for OpenCode inside the sandbox.
//
// It reads lines of JSON from descriptor 3 and answers on 4. The first line describes the project.

import { createReadStream, createWriteStream } from "node:fs";
import { createInterface } from "node:readline";

const PASSED_ON = [
  "event",
  "chat.message",
  "experimental.chat.system.transform",
  "experimental.session.compacting",
  "tool.execute.before",
  "tool.execute.after",
];

// OpenCode's own client could run any command outside, so each call of this one does nothing.
const client = new Proxy(() => {}, {
  get: (_, name) => (name === "then" ? undefined : client),
  apply: async () => ({}),
});

const replies = createWriteStream("", { fd: 4 });

function send(message) {
  replies.write(`${JSON.stringify(message)}\n`);
}

async function load(context) {
  const plugins = [];
  for (const [name, options] of JSON.parse(process.argv[2])) {
    try {
      for (const exported of new Set(Object.values(await import(name)))) {
        const start = exported.server ?? exported;
        const hooks = (await start({ ...context, client, $: Bun.$ }, options)) ?? {};
        const unused = Object.keys(hooks).filter((hook) => !PASSED_ON.includes(hook));
        if (unused.length) send({ notice: `${name} goes without ${unused.join(", ")}` });
        plugins.push(hooks);
      }
    } catch (error) {
      send({ notice: `${name} could not be loaded: ${error?.message ?? error}` });
    }
  }
  return plugins;
}

async function run(plugins, { id, hook, input, output }) {
  try {
    for (const hooks of plugins) await hooks[hook]?.(input, output);
    if (id) send({ id, output });
  } catch (error) {
    if (id) send({ id, error: error?.message || String(error) });
  }
}

delete process.env.BUN_BE_BUN;
process.on("unhandledRejection", () => {});

let plugins;
for await (const line of createInterface({ input: createReadStream("", { fd: 3 }) })) {
  if (plugins) run(plugins, JSON.parse(line));
  else plugins = await load(JSON.parse(line));
}
process.exit();
