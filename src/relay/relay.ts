import { type Answer, holdAnswer } from "./hold-answer.js";
import { type Correction, correctionFor, lessonIn } from "./limits.js";
import type { Desk, Heard, Incoming, Plan, Ticket } from "./plan.js";
import type { Refusal } from "./refusal.js";

export type Relayed<Own extends Answer> =
  | { readonly refusal: Refusal }
  /** `body` stands for the answer's own. A request that was not read as a history has no ticket. */
  | { readonly answer: Own; readonly body: AsyncIterable<Uint8Array>; readonly ticket?: Ticket };

/** Headers that describe the original body, and so not one that is sent in its place. */
export const BODY_HEADERS = ["content-length", "content-encoding", "content-md5", "content-digest", "digest"];

const RETRIES = 3;

/**
 * An overflow can come inside a stream that began well, so its empty first events wait for the one after them.
 * The wait grows with the prompt, as does the time to the first token, which it therefore does not delay.
 */
const patienceFor = ({ status }: Answer, { attempt }: Ticket) => (status >= 400 ? 10_000 : 100 + attempt.tokens / 40);

/**
 * One request's way to the provider, for the proxy and `keepfold/fetch` alike: plan, send, and fold harder if the
 * provider refuses. `send` gets no body where the original is to go.
 */
export async function relay<Own extends Answer>(
  desk: Desk,
  incoming: Incoming,
  send: (body: Uint8Array | undefined) => Promise<Own>,
): Promise<Relayed<Own>> {
  const planWith = async (correction?: Correction) => {
    const plan = await desk.plan(incoming, correction);
    for (const notice of plan.notices) desk.log(notice);
    return plan;
  };
  let plan = await planWith();
  if (plan.refusal) return { refusal: plan.refusal };

  let correction: Correction | undefined;
  for (let retries = 0; ; retries++) {
    const { ticket } = plan;
    const answer = await send(plan.body).catch((error) => {
      if (ticket) desk.file(ticket, { status: 0, usage: {}, error: undefined, learned: undefined });
      throw error;
    });
    if (!ticket) return { answer, body: answer.body };

    const { error, release } = await holdAnswer(incoming.route.api, answer, patienceFor(answer, ticket));
    const further = error && retries < RETRIES ? correctionFor(error, ticket.attempt) : undefined;
    const retry = further && (await planWith({ ...correction, ...further }));
    if (!retry || !differs(retry, plan)) {
      const onEnd = (heard: Heard) =>
        desk.file(ticket, { ...heard, learned: lessonOf(heard, ticket, correction, Boolean(error)) });
      return { answer, body: release(onEnd), ticket };
    }
    answer.cancel();
    desk.file(ticket, { status: answer.status, usage: {}, error, learned: undefined });
    const fields = { refusal: error?.kind, status: answer.status, model: ticket.attempt.model, ...further };
    desk.log({ level: "warn", message: "the provider refused the request, which is sent again with less", fields });
    [plan, correction] = [retry, { ...correction, ...further }];
  }
}

const differs = ({ body }: Plan, earlier: Plan): boolean =>
  body !== undefined && (!earlier.body || Buffer.compare(body, earlier.body) !== 0);

/** A guess at a limit is kept only once a smaller request has passed, or where the refusal came too late to try one. */
function lessonOf({ status, error }: Heard, { attempt }: Ticket, tried: Correction | undefined, wasRefused: boolean) {
  const known = { ...tried, ...(error && correctionFor(error, attempt)) };
  return lessonIn(wasRefused || status >= 400 ? { window: known.window } : known, attempt);
}

/** To be added to the answer. */
export const headersFor = (ticket: Ticket | undefined): [string, string][] =>
  ticket
    ? [
        ["x-keepfold-tokens-before", String(ticket.exchange.tokens_before)],
        ["x-keepfold-tokens-after", String(ticket.exchange.tokens_after)],
        ["x-keepfold-outcome", ticket.exchange.outcome],
      ]
    : [];
