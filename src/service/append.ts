import type { CompiledQuery } from "kysely";
import { LRUCache } from "lru-cache";
import { KeepfoldError } from "../error.js";
import { FORMATS } from "../formats/detect.js";
import type { FormatName } from "../formats/format.js";
import { readTranscript } from "../formats/read-transcript.js";
import { Meter } from "../tokens/meter.js";
import { profileOf } from "../tokens/model-profile.js";
import { fingerprint } from "../transcript/fingerprint.js";
import { asBase64, asObject } from "../transcript/json.js";
import { restoreLongNumbers } from "../transcript/long-numbers.js";
import { messagesOf } from "./batch.js";
import type { Env } from "./env.js";
import { findSession, formatNamed, type Position, positionOf, wasErased } from "./sessions.js";
import { isDue, trigger } from "./trigger.js";

export interface NewTurn {
  readonly messages: readonly unknown[];
  readonly format?: FormatName | undefined;
}

/** The end of a session as last seen. It is only a guess: the primary key decides whether it was right. */
interface Head {
  readonly key: number;
  last: Position;
  /** Marks only move forward, so an old reading can make a fold look due too early but never too late. */
  folded: Position;
  checkedAt: number;
}

const MOST_CONFLICTS = 100;

/** Appends turns, in the usual case with a single statement. */
export class Appender {
  readonly #heads = new LRUCache<string, Head>({ max: 10_000 });
  /** Appends to one session wait for each other here, where they would otherwise collide in the database. */
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #meter: Meter;
  /** Compiled once, since building it costs a good part of what running it does. */
  readonly #insertion: CompiledQuery;

  constructor(private readonly env: Env) {
    this.#meter = new Meter(profileOf("gpt-5"), env.count);
    this.#insertion = env.database.db
      .insertInto("turns")
      .values({
        session: 0,
        seq: 0,
        idempotency_key: "",
        messages: "",
        format: "",
        messages_through: 0,
        tokens_through: 0,
        created_at: 0,
      })
      .onConflict((conflict) => conflict.doNothing())
      .compile();
  }

  append(tenant: string, id: string, turn: NewTurn, key: string) {
    const name = `${tenant}\n${id}`;
    // At once, since the caller may go on to change its messages.
    const json = serialise(turn.messages);
    const start = () => this.#append(tenant, id, name, { json, format: turn.format, key });
    const done = (this.#queues.get(name) ?? Promise.resolve()).then(start, start);
    this.#queues.set(name, done);
    return done.finally(() => this.#queues.get(name) === done && this.#queues.delete(name));
  }

  async #append(
    tenant: string,
    id: string,
    name: string,
    turn: { json: string; key: string } & Pick<NewTurn, "format">,
  ) {
    const { db } = this.env.database;
    const messages = messagesOf({ messages: turn.json });
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const guess = this.#heads.get(name);
      const head = guess ?? (await this.#load(tenant, id));
      this.#heads.delete(name);
      let next: Position;
      try {
        next = this.#after(head.last, messages, turn.format);
        if (!(await this.#insert(head.key, next, turn))) {
          const earlier = await db
            .selectFrom("turns")
            .select(["seq", "messages"])
            .where("session", "=", head.key)
            .where("idempotency_key", "=", turn.key)
            .executeTakeFirst();
          if (!earlier) continue;
          if (fingerprint(messagesOf(earlier), "").hash !== fingerprint(messages, "").hash) {
            throw new KeepfoldError("CONFLICT", `the idempotency key was used for turn ${earlier.seq}, which differs`);
          }
          // The first attempt may have died before its trigger ran.
          this.#trigger(head);
          return { seq: earlier.seq, created: false };
        }
      } catch (error) {
        // The session that was guessed at may have been erased.
        if (guess || wasErased(error)) continue;
        throw error;
      }
      this.env.emit({ name: "turn.appended", tokens: next.tokens - head.last.tokens });
      head.last = next;
      this.#heads.set(name, head);
      // Below the thresholds there may still be a failed run that waits for a turn.
      if (isDue(this.env.settings, head.folded, next) || Date.now() - head.checkedAt > this.env.settings.retryMs)
        this.#trigger(head);
      return { seq: next.seq, created: true };
    }
    throw new KeepfoldError("UNAVAILABLE", "too many writers are appending to this session at once");
  }

  async #load(tenant: string, id: string): Promise<Head> {
    const { db } = this.env.database;
    const { key, foldedThrough } = await findSession(db, tenant, id);
    return { key, last: await positionOf(db, key), folded: await positionOf(db, key, foldedThrough), checkedAt: 0 };
  }

  #after(last: Position, messages: readonly unknown[], stated: FormatName | undefined): Position {
    const format = formatOf(last, messages, stated);
    const transcript = readTranscript(formatNamed(format), messages);
    let { tokens } = last;
    for (const part of [...transcript.lead, ...transcript.messages].flatMap(({ parts }) => parts)) {
      const { text, other } = this.#meter.part(part, this.env.count);
      tokens += text + other;
    }
    return { seq: last.seq + 1, messages: last.messages + messages.length, tokens, format };
  }

  async #insert(session: number, { seq, messages, tokens, format }: Position, turn: { json: string; key: string }) {
    // In the order of the compiled statement.
    const values = [session, seq, turn.key, turn.json, format, messages, tokens, Date.now()];
    const { numAffectedRows } = await this.env.database.db.executeQuery({ ...this.#insertion, parameters: values });
    return Boolean(numAffectedRows);
  }

  #trigger(head: Head): void {
    head.checkedAt = Date.now();
    this.env.background.start("trigger", head.key, async () => {
      head.folded = (await trigger(this.env, head.key)) ?? head.folded;
    });
  }
}

function serialise(messages: readonly unknown[]): string {
  try {
    return restoreLongNumbers(JSON.stringify(messages, asBase64));
  } catch (cause) {
    // Too deep, circular or a BigInt: the fingerprint says which.
    fingerprint(messages, "");
    throw new KeepfoldError("INVALID_INPUT", "the turn is not JSON", { cause });
  }
}

/** A session's turns go to the model together, so they must all be in one format. */
function formatOf(last: Position, messages: readonly unknown[], stated: FormatName | undefined): string | null {
  const owners = FORMATS.filter((format) => messages.some((message) => format.owns(asObject(message))));
  const shown = stated ?? (owners.find(({ name }) => name === last.format) ?? owners[0])?.name ?? null;
  const own = formatNamed(shown);
  const stranger = messages.map(asObject).find((message) => {
    if (typeof message.content === "string" && !takesPlainText(shown)) return true;
    return !own.owns(message) && owners.some((format) => format.owns(message));
  });
  if (stranger)
    throw new KeepfoldError(
      "INVALID_INPUT",
      `the turn is ${own.name}, and its message ${messages.indexOf(stranger)} is not`,
    );
  const mixesText = takesPlainText(shown) !== takesPlainText(last.format);
  if (last.seq === 0 || !(mixesText || (shown && last.format && shown !== last.format))) return shown ?? last.format;
  const [was, is] = [last.format ?? "plain text", shown ?? "plain text"];
  throw new KeepfoldError("INVALID_INPUT", `the session's turns are ${was}, and this one is ${is}`);
}

/** Gemini and Bedrock have no message whose content is a string. */
const takesPlainText = (name: string | null | undefined): boolean => name !== "gemini" && name !== "bedrock";
