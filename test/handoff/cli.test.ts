import { execFile, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { verifyCapsule } from "../../src/handoff/index.js";
import { workspace } from "../http/processes.js";
import { scratchFolder } from "../support/databases.js";
import { CAPSULE, GATE, REF } from "./support.js";

const inProject = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const EXAMPLE = inProject("examples/handoff/run.sh");
const hasTools = spawnSync("sh", ["-c", "command -v curl && command -v openssl"]).status === 0;

it.skipIf(!hasTools)(
  "carries a long session to the next carrier, by the commands in the docs",
  async () => {
    const documented = readFileSync(inProject("docs/handoff.md"), "utf8").match(/(?<=^```sh\n)[^`]+/gm) ?? [];
    expect(documented.length).toBeGreaterThan(3);
    for (const block of documented) expect(readFileSync(EXAMPLE, "utf8")).toContain(block);

    const env = { TMPDIR: scratchFolder(), PATH: `${join(process.execPath, "..")}:${process.env.PATH}` };
    const { stdout } = await promisify(execFile)("sh", [EXAMPLE], { env });
    const folder = /message is (.*)\/opening\.txt/.exec(stdout)?.[1] ?? "";
    const read = (file: string) => readFileSync(join(folder, file), "utf8");
    const capsule = verifyCapsule(read("capsule.json"), { key: read("signer.pub") });
    expect(stdout).toContain('"status": "PREPARE_REQUIRED"');
    expect(JSON.parse(read("intent.json"))).toMatchObject({ authority: "NON_AUTHORIZING", capsuleHash: capsule.hash });
    expect(JSON.parse(read("receipt.json"))).toMatchObject({ targetCarrier: "chat-2", epoch: 2 });
    expect(stdout).toMatch(/"carrier":"chat-2","epoch":2.*"BUSY".*\n.*"STALE_EPOCH"/);

    const session = readFileSync(inProject("examples/coding-session.json"), "utf8");
    const opening = read("opening.txt");
    expect(opening.length).toBeLessThan(session.length / 5);
    for (const kept of ["a day early", "extendHold", "deadline.js"]) expect(opening).toContain(kept);
  },
  180_000,
);

function withFiles() {
  const { run, cwd } = workspace();
  const brief = { ...REF, ...GATE, sourceEpoch: 1, createdAt: CAPSULE.createdAt, summary: CAPSULE.summary.text };
  const files = {
    "brief.json": brief,
    "busy.json": { ...brief, worker: { state: "BUSY" } },
    "bare.json": { worker: GATE.worker, prepareAtRatio: 0.8 },
    "record.json": { ...REF, carrier: "old", epoch: 1, checkpointHash: null, worker: GATE.worker },
    "session.json": [{ role: "user", content: "Hello" }],
    "capsule.json": CAPSULE,
    "altered.json": { ...CAPSULE, sourceEpoch: 2 },
  };
  // As Windows PowerShell saves them.
  for (const [name, value] of Object.entries(files)) {
    writeFileSync(join(cwd, name), `\ufeff${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}`, "utf16le");
  }
  return { run, cwd };
}

it("gives what the library gives, from a brief alone", async () => {
  const { run } = withFiles();
  expect(JSON.parse((await run("handoff create brief.json")).stdout)).toEqual(CAPSULE);
  expect(await run("handoff verify capsule.json")).toMatchObject({ code: 0, stdout: `${CAPSULE.hash}\n` });
  const plan = await run("handoff plan busy.json");
  expect([plan.code, JSON.parse(plan.stdout).status]).toEqual([0, "WAIT_SAFE_BOUNDARY"]);
});

it.each([
  ["handoff create busy.json -o out.json", 1, /WAIT_SAFE_BOUNDARY.*HANDOFF_BLOCKED/],
  ["handoff create brief.json --transcript session.json -o session.json", 2, /already an input/],
  ["handoff create brief.json --record record.json", 2, /`swarmId` is in the brief and in --record/],
  ["handoff plan --record record.json", 2, /--prepare-at/],
  ["handoff plan bare.json --transcript session.json", 1, /--budget/],
  ["handoff plan session.json", 1, /session\.json: expected one JSON object/],
  ["handoff verify altered.json --render", 1, /CAPSULE_ALTERED/],
  ["handoff verify capsule.json --public-key brief.json", 2, /Ed25519/],
  ["keys create --role worker --swarm s --worker w", 2, /go together/],
  ["keys create --swarm s --worker w --carrier c", 2, /go together/],
])("says in one line what is wrong with %s", async (args, code, cause) => {
  const { run, cwd } = withFiles();
  const result = await run(args);
  expect(result).toEqual({ code, stdout: "", stderr: expect.stringMatching(/^keepfold: [^\n]+\n$/) });
  expect(result.stderr).toMatch(cause);
  expect(existsSync(join(cwd, "out.json"))).toBe(false);
});

it("lists a key's role", async () => {
  const { run } = workspace();
  await run("keys create --role worker --swarm lockers --worker backend --carrier chat-1");
  expect((await run("keys list")).stdout).toContain("worker backend of lockers, on chat-1");
});
