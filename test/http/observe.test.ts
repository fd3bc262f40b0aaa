import { context, SpanKind, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, it, onTestFinished } from "vitest";
import { converse, folded, serve, TOKEN } from "./support.js";

const TRACE = "0123456789abcdef0123456789abcdef";
const PARENT = "0123456789abcdef";
const headers = { traceparent: `00-${TRACE}-${PARENT}-01` };

it("logs and counts by route, with no content, token, query or id", async () => {
  const { api, request, lines } = await serve();
  await converse(api, "private-id", 5);
  await api.compact("private-id");
  await folded(api, "private-id");
  await api.search("private-id", { q: "zeppelin" });
  await request("/v1/sessions/private-id/turns", { method: "POST", body: "zeppelin" });
  await request("/private-id?zeppelin", { headers });
  await request("/v1/sessions/private-id-2/memory");
  await request("/v1/sessions/private-id/memory", {}, "wrong-token");

  const metrics = () => request("/metrics").then((response) => response.text());
  await expect.poll(metrics).toContain('keepfold_runs_total{status="succeeded"} 1');
  const text = await metrics();
  expect(text).toContain('keepfold_http_requests_total{method="POST",route="/v1/sessions/{id}/turns",status="200"} 5');
  expect(text).toContain("keepfold_turns_total 5");
  expect(text).not.toContain("default");
  expect(text + lines.join()).not.toMatch(new RegExp(`private-id|zeppelin|matter:7|wrong-token|${TOKEN}`));
  expect(lines.map((line) => JSON.parse(line))).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ level: "info", route: "/v1/sessions/{id}/recall", status: 200, tenant: "default" }),
      expect.objectContaining({ route: "/v1/sessions/{id}/memory", code: "UNAUTHORIZED" }),
      expect.objectContaining({ route: "unmatched", status: 404, traceId: TRACE }),
      expect.objectContaining({ msg: "run.ended", status: "succeeded" }),
    ]),
  );
});

it("makes a span for each request, under the caller's where the header is valid", async () => {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const { request } = await serve();
  await request("/v1/sessions/private-id/memory", { headers });
  await request("/healthz", { headers: { traceparent: "nonsense" } });

  const [child, root] = exporter.getFinishedSpans();
  expect(child).toMatchObject({
    name: "GET /v1/sessions/{id}/memory",
    kind: SpanKind.SERVER,
    parentSpanContext: { traceId: TRACE, spanId: PARENT },
  });
  expect(child?.attributes).toEqual({
    "http.request.method": "GET",
    "http.route": "/v1/sessions/{id}/memory",
    "http.response.status_code": 404,
  });
  expect(root).toMatchObject({ name: "GET /healthz", parentSpanContext: undefined });
});
