import { type Inspection, inspect, type Share } from "../compactor/inspect.js";
import { openRecording } from "../replay/session.js";
import { clip } from "../transcript/cut-text.js";
import { nameOf } from "./files.js";
import { describeSource, type Loaded, withRequest } from "./load-request.js";
import { bar, faultLines, number, percent, plural, printable, table, tokens } from "./terminal.js";

type Flags = Parameters<typeof inspect>[1] & { readonly top: number; readonly json?: boolean; readonly html?: string };

const pages = () => import("./inspect-html.js");

export async function runInspect(file: string, { top, json, html, ...options }: Flags): Promise<void> {
  if (html !== undefined) await (await pages()).checkPageFile(html, [file]);
  await withRequest(file, async (loaded) => {
    const found = await inspect(loaded.request, { format: loaded.format, ...options }, top);
    for (const warning of loaded.warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
    const text = json
      ? JSON.stringify({ source: loaded.source, ...found }, null, 2)
      : describe(found, loaded, top).join("\n");
    process.stdout.write(`${text}\n`);
    if (html === undefined) return;
    const recording = openRecording(nameOf(file), loaded.request, { model: found.model, format: found.format });
    // The file itself is the last request, so the page ends at the size that was just printed.
    const responses = [...recording.responses, recording.transcript.messages.length];
    const settings = { budget: found.budget, tokenizer: options.tokenizer, hasLogs: loaded.source !== "request" };
    await (await pages()).writePage(html, [{ ...recording, responses }], settings);
  });
}

function describe(found: Inspection, loaded: Loaded, top: number): string[] {
  const { total, budget } = found;
  const row = ({ name, tokens: size }: Share) => [
    clip(name, 40),
    number(size),
    percent(size / total.tokens),
    bar(size / total.tokens),
  ];
  const section = (title: string, rows: string[][]) => (rows.length > 0 ? ["", title, ...table(rows)] : []);
  const fill = budget ? `, ${percent(total.tokens / budget)} of a budget of ${number(budget)}` : "";
  const largest = found.largest[0]?.tokens ?? 1;
  return [
    printable(`${plural(found.messages, "message")} (${describeSource(loaded, found.format, found.model)})`),
    `${tokens(total)}${fill}`,
    ...section("By role", found.byRole.map(row)),
    ...section(
      "By tool, calls and results together",
      found.byTool.slice(0, top).map((tool) => [...row(tool), plural(tool.calls, "call")]),
    ),
    ...section(
      "Largest messages",
      found.largest.map(({ index, role, tokens: size, preview }) => [
        `#${index}`,
        role,
        number(size),
        bar(size / largest, 10),
        clip(preview, 48),
      ]),
    ),
    ...faultLines("fault", found.faults),
  ];
}
