import { z } from "zod";
import * as schema from "../service/api.js";
import { name, pathName } from "../validate.js";

interface Call<Query, Body> {
  readonly id: string;
  readonly ref: number;
  readonly query: Query;
  readonly body: Body;
  readonly idempotencyKey: string | undefined;
}

/** What the OpenAPI document says of a route. */
export interface Operation<Query extends z.ZodObject = z.ZodObject, Body extends z.ZodType = z.ZodType> {
  readonly method: "get" | "put" | "post" | "patch" | "delete";
  readonly path: string;
  readonly summary: string;
  readonly params?: z.ZodObject;
  readonly headers?: z.ZodObject;
  readonly query?: Query;
  readonly body?: Body;
  /** Without one, the answer is 204. */
  readonly reply?: z.ZodType;
}

export interface Route<Query extends z.ZodObject = z.ZodObject, Body extends z.ZodType = z.ZodType>
  extends Operation<Query, Body> {
  call(api: schema.SessionApi, call: Call<z.infer<Query>, z.infer<Body>>): Promise<unknown>;
}

const route = <Query extends z.ZodObject, Body extends z.ZodType>(each: Route<Query, Body>): Route => each;
const params = z.object({ id: pathName });
const onSession = (method: Route["method"], rest = "") => ({ method, path: `/v1/sessions/{id}${rest}`, params });

/** One route for each method of `SessionApi`. The server and the OpenAPI document are both made from this table. */
export const ROUTES: Readonly<Record<keyof schema.SessionApi, Route>> = {
  openSession: route({
    ...onSession("put"),
    summary: "Open a session in a memory scope",
    body: schema.scope,
    reply: schema.session,
    call: (api, { id, body }) => api.openSession(id, body),
  }),
  append: route({
    ...onSession("post", "/turns"),
    summary: "Append one turn, durably",
    headers: z.object({ "Idempotency-Key": name.optional() }),
    body: schema.newTurn,
    reply: schema.receipt,
    call: (api, { id, body, idempotencyKey }) => api.append(id, body, idempotencyKey),
  }),
  turns: route({
    ...onSession("get", "/turns"),
    summary: "Read the record, oldest first",
    query: schema.turnsQuery,
    reply: schema.turnsPage,
    call: (api, { id, query }) => api.turns(id, query),
  }),
  context: route({
    ...onSession("get", "/context"),
    summary: "Get what to send to the model",
    query: schema.contextQuery,
    reply: schema.context,
    call: (api, { id, query }) => api.context(id, query),
  }),
  memory: route({
    ...onSession("get", "/memory"),
    summary: "Read the scope's memory",
    reply: schema.memory,
    call: (api, { id }) => api.memory(id),
  }),
  runs: route({
    ...onSession("get", "/runs"),
    summary: "List the scope's newest runs",
    reply: schema.runs,
    call: (api, { id }) => api.runs(id),
  }),
  compact: route({
    ...onSession("post", "/compact"),
    summary: "Ask for a fold now",
    reply: schema.requested,
    call: (api, { id }) => api.compact(id),
  }),
  clear: route({
    ...onSession("post", "/clear"),
    summary: "Take the turns so far out of the context and the memory",
    reply: schema.cleared,
    call: (api, { id }) => api.clear(id),
  }),
  search: route({
    ...onSession("get", "/recall"),
    summary: "Search the original messages",
    query: schema.searchQuery,
    reply: schema.hits,
    call: (api, { id, query }) => api.search(id, query),
  }),
  read: route({
    ...onSession("get", "/recall/{ref}"),
    summary: "Read an original message, a page at a time",
    params: params.extend({ ref: schema.original.shape.ref }),
    query: schema.readQuery,
    reply: schema.original,
    call: (api, { id, ref, query }) => api.read(id, ref, query),
  }),
  eraseSession: route({
    ...onSession("delete"),
    summary: "Erase a session",
    call: (api, { id }) => api.eraseSession(id),
  }),
  eraseScope: route({
    method: "delete",
    path: "/v1/scopes",
    summary: "Erase a scope's memory and all of its sessions",
    query: schema.scope,
    call: (api, { query }) => api.eraseScope(query),
  }),
};
