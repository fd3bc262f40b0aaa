import { context, createTraceState, isSpanContextValid, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { Context, MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import type { Logger } from "pino";
import { describeError } from "../describe-error.js";
import { KeepfoldError } from "../error.js";
import type { Metrics } from "./metrics.js";

/** A span, a log line and a count for each request. Paths and queries hold ids and text, so none of them gets either. */
export function observe(log: Logger, metrics?: Metrics): MiddlewareHandler {
  return (c, next) => {
    const started = performance.now();
    const { method } = c.req;
    const matched = matchedRoutes(c).find((each) => each.method !== "ALL");
    const route = matched?.path.replace(/:(\w+)/g, "{$1}") ?? "unmatched";
    const options = { kind: SpanKind.SERVER, attributes: { "http.request.method": method, "http.route": route } };

    return trace.getTracer("keepfold").startActiveSpan(`${method} ${route}`, options, parentOf(c), async (span) => {
      await next().finally(() => {
        span.setAttribute("http.response.status_code", c.res.status);
        if (c.res.status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      });
      const answered = { method, route, status: c.res.status, ms: Number((performance.now() - started).toFixed(2)) };
      metrics?.onRequest(answered);
      const line = {
        ...answered,
        tenant: c.get("tenant"),
        code: c.error instanceof KeepfoldError ? c.error.code : undefined,
        traceId: isSpanContextValid(span.spanContext()) ? span.spanContext().traceId : undefined,
      };
      if (answered.status >= 500) log.error({ ...line, error: describeError(c.error) }, "request");
      else log[route === "/healthz" || route === "/metrics" ? "debug" : "info"](line, "request");
    });
  };
}

/** Read here rather than by an SDK's propagator, so that logs carry the caller's trace id even with no SDK loaded. */
function parentOf(c: Context) {
  const [, traceId, spanId, flags] =
    /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/.exec(c.req.header("traceparent") ?? "") ?? [];
  // An active span is that of an HTTP instrumentation, which has read the header already.
  if (!traceId || !spanId || trace.getActiveSpan()) return context.active();
  return trace.setSpanContext(context.active(), {
    ...{ traceId, spanId, isRemote: true },
    traceFlags: Number(`0x${flags}`),
    traceState: createTraceState(c.req.header("tracestate")),
  });
}
