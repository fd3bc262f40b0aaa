// Whole processes: start-up, and each command that reads a session.
import { command, MAIN, program, runNode, tokeniseFile } from "../support/command.mjs";
import { label, render, SIZES, script, USUAL } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { report } from "../support/table.mjs";
import { medians, timed } from "../support/time.mjs";

/** A row for each named probe, against one floor. */
async function compare(probes, against, floorProbe, options) {
  const [floor, ...values] = await medians([floorProbe, ...Object.values(probes)], options);
  return Object.keys(probes).map((work, at) => ({ work, value: values[at], against, floor }));
}

const claudeCodeLog = ({ model, messages }) =>
  messages
    .map((message, at) => ({
      type: message.role,
      uuid: `u${at}`,
      parentUuid: at > 0 ? `u${at - 1}` : null,
      message: { id: `m${at}`, model, ...message },
    }))
    .map((record) => JSON.stringify(record))
    .join("\n");

async function commands({ tokens, budget }) {
  const entries = script(0, tokens);
  const file = scratch("request.json", JSON.stringify(render(entries)));
  const log = scratch("session.jsonl", claudeCodeLog(render(entries, "anthropic")));
  const fit = ["--budget", String(budget)];
  let stored;
  const probes = {
    "`compact`": command("compact", file, ...fit),
    "`compact` of a Claude Code log": command("compact", log, ...fit),
    "`compact --db`": timed(() => {
      stored = ["--db", scratch("keepfold.db"), "--fold", scratch("fold.json")];
      runNode(MAIN, "compact", file, ...fit, ...stored);
    }),
    "`recall search`": timed(() => runNode(MAIN, "recall", "search", "the", ...stored)),
    "`inspect`": command("inspect", file),
    "`replay`, one budget": command("replay", file, ...fit),
  };
  const rounds = tokens > USUAL ? 1 : 3;
  const rows = await compare(probes, "a process that tokenises it", tokeniseFile(file), { rounds, warmup: 0 });
  return rows.map((row) => ({ ...row, work: `${row.work}, ${label(tokens)}` }));
}

const starts = { "`keepfold --help`": command("--help"), '`import "keepfold"`': program('import "keepfold"') };
const rows = (await compare(starts, "a bare `node`", program(""), { rounds: 11 })).map((row) => ({
  ...row,
  atMost: 2,
}));
for (const size of SIZES) rows.push(...(await commands(size)));
report("The CLI", rows);
