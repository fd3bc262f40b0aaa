import { createCapsule, createIntent, planHandoff, renderCapsule, verifyCapsule } from "../handoff/index.js";
import { readText, writeFiles } from "./files.js";
import { type InputFlags, readHandoffInput } from "./handoff-input.js";
import { refuseOverlap } from "./refuse-overlap.js";
import { number } from "./terminal.js";

interface CreateFlags extends InputFlags {
  readonly maxSummaryBytes?: number;
  readonly privateKey?: string;
  readonly output?: string;
  readonly intent?: string;
}

interface VerifyFlags {
  readonly publicKey?: string;
  readonly hash?: string;
  readonly render?: boolean;
}

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
/** An empty name, as from an unset shell variable, is an error and not the absence of a key. */
const readKeyFile = (file: string | undefined) => (file === undefined ? undefined : readText(file));

export async function runPlan(brief: string | undefined, flags: InputFlags): Promise<void> {
  const input = await readHandoffInput(brief, flags);
  process.stdout.write(json({ ...planHandoff(input), pressure: input.pressure }));
}

export async function runCreate(brief: string | undefined, flags: CreateFlags): Promise<void> {
  const { record, transcript, privateKey, intent } = flags;
  const output = flags.output === "-" ? undefined : flags.output;
  await refuseOverlap(
    [brief, record, transcript, privateKey].filter((file) => file !== undefined),
    [output, intent],
  );
  const input = await readHandoffInput(brief, flags);
  const capsule = createCapsule({
    ...input,
    maxSummaryBytes: flags.maxSummaryBytes ?? input.maxSummaryBytes,
    key: (await readKeyFile(privateKey)) ?? input.key,
  });
  await writeFiles([
    ...(output ? [[output, json(capsule)] as const] : []),
    ...(intent ? [[intent, json(createIntent(capsule))] as const] : []),
  ]);
  if (!output) process.stdout.write(json(capsule));
  const kind = capsule.signature ? "a signed" : "an unsigned";
  process.stderr.write(`Made ${kind} capsule of ${number(Buffer.byteLength(JSON.stringify(capsule)))} bytes.\n`);
}

export async function runVerify(file: string, { publicKey, hash, render }: VerifyFlags): Promise<void> {
  const capsule = verifyCapsule(await readText(file), { key: await readKeyFile(publicKey), hash });
  process.stdout.write(`${render ? renderCapsule(capsule) : capsule.hash}\n`);
  const unchecked = capsule.signature ? "Its signature was not checked: give --public-key." : "It is not signed.";
  process.stderr.write(`The capsule is intact. ${publicKey ? "Its signature is good." : unchecked}\n`);
}
