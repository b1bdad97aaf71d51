// Runs native worlds in Cordis. It greets with the version that it found, then answers each line of JSON with one line.
// Names are only ever keys of a Map, so none can reach a prototype.
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

// Cordis declares its FiberState as a const enum, which leaves nothing to import.
const ACTIVE = 2;
const UNLOADING = 5;

// A service becomes a property of the context, where a bare name could shadow one of Cordis's own.
const serviceKey = (service) => `service:${service}`;

function providerPlugin({ service }) {
  return (ctx) => void ctx.provide(serviceKey(service), {});
}

function leafPlugin({ service, slot, value }, slots, mayFinish) {
  return {
    inject: [serviceKey(service)],
    apply(ctx) {
      ctx.effect(() => {
        const saved = slots.get(slot);
        slots.set(slot, value);
        return async () => {
          await mayFinish;
          slots.set(slot, saved);
        };
      });
    },
  };
}

async function runSchedule(Context, world, order) {
  const root = new Context();
  const slots = new Map(world.slots);
  const fibers = new Map();
  const releases = new Map();
  const start = async (name, plugin) => {
    const fiber = await root.plugin(plugin);
    if (fiber.state !== ACTIVE) throw new Error(`the plugin ${JSON.stringify(name)} did not start`);
    fibers.set(name, fiber);
  };

  for (const provider of world.providers) await start(provider.name, providerPlugin(provider));
  await start(world.decoy, () => {});
  for (const leaf of world.leaves) {
    const mayFinish = new Promise((release) => releases.set(leaf.name, release));
    await start(leaf.name, leafPlugin(leaf, slots, mayFinish));
  }

  for (const name of world.disposals) {
    releases.get(name)?.();
    await fibers.get(name).dispose();
  }

  // Cordis decides which leaves unload. The schedule decides only when each cleanup may finish.
  const withdrawal = fibers.get(world.query_provider).dispose();
  for (const name of order) {
    if (fibers.get(name).state !== UNLOADING) continue;
    releases.get(name)();
    await fibers.get(name).await();
  }
  await withdrawal;

  return { slots: [...slots], active: [...fibers.keys()].filter((name) => fibers.get(name).state === ACTIVE) };
}

const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

// Unlike `import`, `require` can start from the working directory, and reads NODE_PATH.
const require = createRequire(join(process.cwd(), "index.js"));

function installedVersion() {
  try {
    return String(require("cordis/package.json").version);
  } catch (error) {
    if (error.code === "MODULE_NOT_FOUND") return null;
    if (error.code === "ERR_PACKAGE_PATH_NOT_EXPORTED") return "of an unknown version";
    throw error;
  }
}

const version = installedVersion();
if (version === process.argv[2]) {
  const { Context } = await import(pathToFileURL(require.resolve("cordis")));
  send({ version });
  for await (const line of createInterface({ input: process.stdin })) {
    const world = JSON.parse(line);
    const finals = [];
    for (const order of world.schedules) finals.push(await runSchedule(Context, world, order));
    send(finals);
  }
} else {
  send({ version });
}
