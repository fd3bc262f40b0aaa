import { type CompactorOptions, checkOptions } from "../compactor/options.js";
import type { Source } from "../recall/source.js";
import { databaseOf } from "../recall/store.js";
import { credentialOf } from "../relay/credential.js";
import { learn } from "../relay/learn.js";
import { lessonsIn, lessonsInMemory } from "../relay/lessons.js";
import { failed, type Notice, sayingOnce } from "../relay/notice.js";
import type { Desk } from "../relay/plan.js";
import { Planner } from "../relay/planner.js";
import { refusalBody } from "../relay/refusal.js";
import { BODY_HEADERS, headersFor, relay } from "../relay/relay.js";
import { routeOf } from "../relay/route.js";

export type { Notice };

export interface FetchOptions extends Omit<CompactorOptions, "format"> {
  /** What requests are sent with. Default: the global `fetch`. */
  fetch?: typeof fetch | undefined;
  /** Keeps these folds and originals apart from any others in the `store`. */
  conversation?: string | undefined;
  /** Hears of retries, learned limits and failures. Default: warnings and errors go to `console.warn`. */
  onNotice?: ((notice: Notice) => void) | undefined;
}

export type KeepfoldFetch = typeof fetch & {
  /** What was folded in the request that this response answers, as `store.recall` takes it. */
  sourceOf(response: Response): Source;
};

const MAX_BODY = 256_000_000;

/**
 * A `fetch` that folds requests as the proxy does, inside your own process.
 *
 * @example
 * const client = new Anthropic({ fetch: keepfoldFetch() });
 */
export function keepfoldFetch({ fetch: given, conversation, onNotice, ...rest }: FetchOptions = {}): KeepfoldFetch {
  const desk = deskOf(checkOptions("createCompactor", rest), conversation, onNotice ?? warn);
  // Taken now, so that the result can itself be made the global one.
  const send = given ?? globalThis.fetch;

  const sources = new WeakMap<Response, Source>();

  const folding: typeof fetch = async (input, init) => {
    const original = input instanceof Request ? input : undefined;
    const url = new URL(original?.url ?? String(input), "http://localhost");
    const route = routeOf(init?.method ?? original?.method ?? "GET", url.pathname);
    // A form is no history, and reading it would lose the content type that `fetch` gives it.
    if (!route || [FormData, URLSearchParams].some((form) => init?.body instanceof form)) return send(input, init);

    const headers = new Headers(init?.headers ?? original?.headers);
    const body = new Uint8Array(await new Response(init?.body ?? original?.body).arrayBuffer());
    const credential = credentialOf((name) => headers.get(name), url.searchParams);
    const encoding = headers.get("content-encoding") ?? undefined;
    const relayed = await relay(desk, { route, body, encoding, credential, upstream: url.origin }, async (folded) => {
      if (folded) for (const name of BODY_HEADERS) headers.delete(name);
      const sent = folded && typeof init?.body === "string" ? new TextDecoder().decode(folded) : folded;
      const unchanged = typeof init?.body === "string" ? init.body : body;
      return answerOf(await send(input, { ...init, headers, body: sent ?? unchanged }));
    });
    if ("refusal" in relayed) {
      const { refusal } = relayed;
      const headers = { "content-type": "application/json" };
      return new Response(refusalBody(route.api, refusal), { status: refusal.status, headers });
    }

    const { response, cancel } = relayed.answer;
    const chunks = relayed.body[Symbol.asyncIterator]();
    const stream = new ReadableStream({
      async pull(controller) {
        const step = await chunks.next();
        if (step.done) controller.close();
        else controller.enqueue(step.value);
      },
      cancel() {
        cancel();
        void chunks.return?.();
      },
    });
    const { status, statusText } = response;
    const answered = new Response(response.body && stream, {
      status,
      statusText,
      headers: [...response.headers, ...headersFor(relayed.ticket)],
    });
    sources.set(answered, relayed.ticket?.reach);
    return Object.defineProperty(answered, "url", { value: response.url });
  };
  return Object.assign(folding, { sourceOf: (response: Response) => sources.get(response) });
}

/** `fetch` has already undone any compression. */
function answerOf(response: Response) {
  const reader = response.body?.getReader();
  async function* body() {
    for (let step = await reader?.read(); step && !step.done; step = await reader?.read()) yield step.value;
  }
  const contentType = response.headers.get("content-type") ?? undefined;
  const cancel = () => void reader?.cancel().catch(() => undefined);
  return { response, status: response.status, contentType, encoding: undefined, body: body(), cancel };
}

function deskOf(options: CompactorOptions, conversation: string | undefined, hear: (notice: Notice) => void): Desk {
  const database = databaseOf(options.store);
  const lessons = database ? lessonsIn(database.db) : lessonsInMemory();
  const planner = new Planner({ options, folds: options.store?.folds, lessons, conversation, maxBody: MAX_BODY });
  const log = sayingOnce((notice) => {
    new Promise((resolve) => resolve(hear(notice))).catch((error) => warn(failed(error, "in `onNotice`")));
  });
  return {
    plan: (incoming, correction) => planner.plan(incoming, correction),
    file: (ticket, ending) =>
      void learn(lessons, ticket, ending)
        .catch((error) => [failed(error, "and could not keep what an answer showed")])
        .then((notices) => notices.map(log)),
    log,
  };
}

function warn({ level, message, fields }: Notice): void {
  if (level === "warn" || level === "error") console.warn("keepfold: %s", message, ...(fields ? [fields] : []));
}
