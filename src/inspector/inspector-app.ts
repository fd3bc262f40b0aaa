import { type Context, Hono } from "hono";
import { z } from "zod";
import { KeepfoldError } from "../error.js";
import { answerError } from "../http/errors.js";
import { parse } from "../validate.js";
import { MOST, type Source } from "./data.js";
import { servedPage } from "./html.js";

const text = z
  .string()
  .max(1000)
  .regex(/^[^\0]*$/, "must not hold NUL");
const count = z
  .string()
  .regex(/^\d{1,9}$/, "must be a whole number")
  .transform(Number);
const counts = z
  .string()
  .transform((list) => list.split(","))
  .pipe(z.array(count).max(MOST.previews));
const place = { session: text, view: text };

/** The page, which holds no data, and beneath it the data of whatever source `admit` finds for a request's token. */
export function inspectorApp(path: string, admit: (c: Context) => Promise<Source> | Source): Hono {
  const app = new Hono().onError(answerError).use(`${path}/*`, (c, next) => {
    c.header("Cache-Control", "no-store");
    c.header("X-Content-Type-Options", "nosniff");
    c.header("Referrer-Policy", "no-referrer");
    return next();
  });

  app.on("GET", [path, `${path}/`], async (c) => {
    const { html, policy } = await servedPage();
    return c.html(html, 200, { "Content-Security-Policy": `${policy}; frame-ancestors 'none'` });
  });

  function answer<Shape extends z.ZodRawShape>(
    name: keyof Source,
    shape: Shape,
    call: (source: Source, ask: z.infer<z.ZodObject<Shape>>) => Promise<object>,
  ) {
    app.on(name === "retry" ? "POST" : "GET", `${path}/data/${name}`, async (c) =>
      c.json(await call(await admit(c), parse("query", z.object(shape), c.req.query()))),
    );
  }
  answer("overview", { q: text.default("") }, (source, ask) => source.overview(ask));
  answer("session", { session: text }, (source, ask) => source.session(ask));
  answer("view", place, (source, ask) => source.view(ask));
  answer("previews", { ...place, indexes: counts }, (source, ask) => source.previews(ask));
  answer("original", { ...place, index: count, offset: count }, (source, ask) => source.original(ask));
  answer("search", { ...place, q: text }, (source, ask) => source.search(ask));
  answer("retry", { session: text }, async (source, ask) => {
    if (!source.retry) throw new KeepfoldError("NOT_FOUND", "only the service has runs");
    await source.retry(ask);
    return {};
  });
  return app;
}
