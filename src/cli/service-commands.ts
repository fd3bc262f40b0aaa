import type { Command } from "commander";
import { addCommand } from "./add-command.js";
import { flag, parseCount } from "./flags.js";
import { dbFlag, maxBodyFlag, portFlag, serverFlags, serviceFlags } from "./server-flags.js";
import { summarizerFlags } from "./summarizer-flags.js";

export function addServiceCommands(program: Command): void {
  addCommand(
    program,
    "serve",
    "Run the durable service: its HTTP API and a worker. The token is KEEPFOLD_TOKEN, or is made on the first start.",
    [
      portFlag("the API's port").default(7411),
      ...serverFlags(),
      flag("--no-worker", "leave folding to `keepfold worker`"),
      maxBodyFlag("8m"),
      flag("--rate-limit <count>", "requests a minute for each tenant; 0 for no limit")
        .argParser(parseCount)
        .default(120_000, "120k"),
      ...serviceFlags(),
    ],
    ["keepfold serve", "keepfold serve --host 0.0.0.0 --db postgres://keepfold@db/keepfold --no-worker"],
  ).action(async (flags) => (await import("./serve.js")).runServe(flags));

  addCommand(
    program,
    "worker",
    "Run the service's folds, without its API.",
    [portFlag("serve /healthz and /metrics on this port"), ...serverFlags(), ...serviceFlags()],
    ["keepfold worker --db postgres://keepfold@db/keepfold --port 7413"],
  ).action(async (flags) => (await import("./worker.js")).runWorker(flags));

  addCommand(
    program,
    "judge",
    "Serve the engine's compactor to workers at POST /v1/fold. Beyond loopback it needs KEEPFOLD_JUDGE_TOKEN.",
    [portFlag("the port").default(7412), ...serverFlags(), maxBodyFlag("64m"), ...summarizerFlags()],
    ["keepfold judge --summarizer ollama:qwen3", "keepfold serve --compactor-url http://127.0.0.1:7412/v1/fold"],
  ).action(async (flags) => (await import("./judge.js")).runJudge(flags));

  const keys = program.command("keys").description("Create, list and revoke the service's API keys.");
  addCommand(
    keys,
    "create",
    "Make a key and print its token, which is not stored.",
    [
      dbFlag(),
      flag("--tenant <name>", "whose sessions and swarms it reaches").default("default"),
      flag("--role <role>", "an owner reaches all of the tenant; a worker's key speaks for one carrier of one worker")
        .choices(["owner", "worker"])
        .default("owner"),
      flag("--swarm <id>", "for a worker's key: its swarm"),
      flag("--worker <id>", "for a worker's key: its worker"),
      flag("--carrier <id>", "for a worker's key: the conversation that will hold it"),
    ],
    [
      "keepfold keys create --tenant acme",
      "keepfold keys create --role worker --swarm lockers --worker backend --carrier chat-1",
    ],
  ).action(async (flags) => (await import("./keys.js")).runCreate(flags));
  addCommand(
    keys,
    "list",
    "Show each key's id, tenant, date and role.",
    [dbFlag(), flag("--json", "print JSON")],
    ["keepfold keys list"],
  ).action(async (flags) => (await import("./keys.js")).runList(flags));
  addCommand(
    keys,
    "revoke",
    "End a key, at once and for every server.",
    [dbFlag()],
    ["keepfold keys revoke 3f9a1c07b2e4"],
  )
    .argument("<id>", "as `keys list` shows it")
    .action(async (id, flags) => (await import("./keys.js")).runRevoke(id, flags));
}
