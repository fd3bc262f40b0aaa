import type { Command } from "commander";
import { addCommand } from "./add-command.js";
import { budgetFlag, flag, INPUT, parseCount, parseShare, requestFlags } from "./flags.js";

const BRIEF = "a JSON object with the options of createCapsule, or - for standard input";

const gateFlags = () => [
  flag("--record <file>", "the service's record of the worker, which gives its ids, epoch, state and checkpoint"),
  flag("--prepare-at <ratio>", "the utilisation at which a handoff is due, above 0 and up to 1").argParser(parseShare),
  flag("--transcript <file>", `the carrier's conversation: ${INPUT}`),
  budgetFlag(),
  ...requestFlags(),
];

export function addHandoffCommands(program: Command): void {
  const handoff = program.command("handoff").description("Move a worker to a fresh conversation at a safe point.");

  addCommand(
    handoff,
    "plan",
    "Say whether a handoff is due and safe, as JSON. Without a pressure in the brief, the transcript is counted.",
    gateFlags(),
    ["keepfold handoff plan --record worker.json --transcript session.jsonl --budget 200k --prepare-at 0.8"],
  )
    .argument("[brief]", BRIEF)
    .action(async (file, flags) => (await import("./handoff.js")).runPlan(file, flags));

  addCommand(
    handoff,
    "create",
    "Make a capsule, if the gate allows it. Without a summary in the brief, one is written from the transcript.",
    [
      ...gateFlags(),
      flag("--max-summary-bytes <bytes>", "for a summary from the transcript (default: 16384)").argParser(parseCount),
      flag("--private-key <file>", "sign with this Ed25519 key, in PEM"),
      flag("-o, --output <file>", "write the capsule to this file"),
      flag("--intent <file>", "write the replacement intent to this file"),
    ],
    ["keepfold handoff create brief.json --record worker.json --transcript session.jsonl -o capsule.json"],
  )
    .argument("[brief]", BRIEF)
    .action(async (file, flags) => (await import("./handoff.js")).runCreate(file, flags));

  addCommand(
    handoff,
    "verify",
    "Check a capsule, and print its hash.",
    [
      flag("--public-key <file>", "require a signature by this Ed25519 key, in PEM"),
      flag("--hash <sha256>", "require this hash"),
      flag("--render", "print the new conversation's opening message instead"),
    ],
    ["keepfold handoff verify capsule.json --public-key signer.pub --render > opening.txt"],
  )
    .argument("<capsule>", "its file, or - for standard input")
    .action(async (file, flags) => (await import("./handoff.js")).runVerify(file, flags));
}
