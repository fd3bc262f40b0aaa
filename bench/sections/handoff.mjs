// Making, checking and rendering a signed capsule, and the transfer that it is for.
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { createCapsule, renderCapsule } from "../../dist/handoff/index.js";
import { createService } from "../../dist/service/index.js";
import { cold } from "../support/cold.mjs";
import { command, tokeniseFile } from "../support/command.mjs";
import { label, SIZES, session, USUAL } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { turnAt } from "../support/service-session.mjs";
import { report } from "../support/table.mjs";
import { ms, pair, timed } from "../support/time.mjs";
import { tokenise } from "../support/tokens.mjs";

const { privateKey, publicKey } = generateKeyPairSync("ed25519");
const ref = { swarmId: "bench", workerId: "coder" };
const checkpoint = { branch: "main" };
const brief = {
  ...ref,
  sourceEpoch: 1,
  worker: { state: "AVAILABLE", checkpoint },
  prepareAtRatio: 0.8,
  pressure: {
    precision: "ESTIMATED",
    source: "CARRIER_ESTIMATE",
    utilizationRatio: 0.9,
    provenance: "the benchmark",
    observedAt: new Date().toISOString(),
  },
};
const capsuleOf = (transcript) => createCapsule({ ...brief, transcript, key: privateKey });

async function create({ tokens }) {
  const body = session(0, tokens);
  const file = scratch("request.json", JSON.stringify(body));
  const cli = command("handoff", "create", scratch("brief.json", JSON.stringify(brief)), "--transcript", file);
  return [
    {
      work: `\`createCapsule\`, ${label(tokens)}`,
      against: "tokenising it once",
      ...(await pair(
        cold(body, capsuleOf),
        cold(body, ({ messages }) => tokenise(messages)),
        { rounds: tokens > USUAL ? 3 : 7 },
      )),
    },
    {
      work: `\`keepfold handoff create\`, ${label(tokens)}`,
      against: "a process that tokenises it",
      ...(await pair(cli, tokeniseFile(file), { rounds: tokens > USUAL ? 1 : 3, warmup: 0 })),
    },
  ];
}

async function check(capsule) {
  const text = JSON.stringify(capsule);
  const signature = sign(null, Buffer.from(text), privateKey);
  const bare = () => verify(null, Buffer.from(JSON.stringify(JSON.parse(text))), publicKey, signature);
  const times = await pair(
    timed(() => renderCapsule(text, { key: publicKey })),
    timed(bare),
    { rounds: 100 },
  );
  return { work: "verify and render a capsule", against: "parsing it and checking a signature", ...times };
}

async function transfer({ summary }) {
  const service = await createService({ db: scratch("keepfold.db"), minTurns: 1e9, minTokens: 1e12 });
  const api = service.tenant();
  await api.registerWorker(ref, { carrier: "chat-0" });
  await api.saveCheckpoint(ref, { epoch: 1, checkpoint });
  await api.openSession("floor", { agent: "bench", subject: "floor", user: "ada" });
  function move(round) {
    const capsule = createCapsule({ ...brief, sourceEpoch: round + 1, summary: summary.text });
    const carriers = { sourceCarrier: `chat-${round}`, targetCarrier: `chat-${round + 1}` };
    return ms(async () => {
      await api.requestTransfer(ref, `attempt-${round}`, { ...carriers, capsule });
      await api.approveTransfer(ref, `attempt-${round}`, { capsuleHash: capsule.hash });
    });
  }
  const append = (round) => api.append("floor", { messages: turnAt(round) });
  const times = await pair(
    move,
    timed((round) => append(round).then(() => append(round))),
    { rounds: 40 },
  );
  await service.close();
  return { work: "request and approve a transfer, on SQLite", against: "two appends", ...times };
}

const rows = [];
for (const size of SIZES) rows.push(...(await create(size)));
const capsule = capsuleOf(session(0, USUAL));
report("Handoff", [...rows, await check(capsule), await transfer(capsule)]);
