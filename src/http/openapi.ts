import { OpenAPIHono } from "@hono/zod-openapi";
import type { z } from "zod";
import { errorBody } from "./errors.js";
import { ROUTES } from "./routes.js";
import { SWARM_ROUTES } from "./swarm-routes.js";

const json = (schema: z.ZodType) => ({ content: { "application/json": { schema } } });

export function openApiDocument(): object {
  const described = new OpenAPIHono();
  const registry = described.openAPIRegistry;
  registry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const [operationId, route] of Object.entries({ ...ROUTES, ...SWARM_ROUTES })) {
    const { method, path, summary, params, query, headers, body, reply } = route;
    registry.registerPath({
      ...{ operationId, method, path, summary },
      request: { params, query, headers, body: body && { required: true, ...json(body) } },
      responses: {
        ...(reply ? { 200: { description: "Done", ...json(reply) } } : { 204: { description: "Done" } }),
        default: { description: "Refused or failed", ...json(errorBody) },
      },
    });
  }
  const info = { title: "keepfold", version: "1" };
  return described.getOpenAPI31Document({ openapi: "3.1.0", info, security: [{ token: [] }] });
}
