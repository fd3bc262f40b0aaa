import { hash } from "node:crypto";
import type { Scope } from "./api.js";

export type TenantScope = Scope & { readonly tenant: string };

/** Colons are escaped within each field, so two scopes never share a spelling. */
const spell = ({ tenant, agent, subject, user }: TenantScope): string =>
  [tenant, agent, subject, user].map(encodeURIComponent).join(":");

/** A hash, so that the row which outlives an erasure names nobody. */
export const scopeKeyOf = (scope: TenantScope): string => hash("sha256", spell(scope), "base64url");

export const requestIdOf = (scope: TenantScope, memoryVersion: number): string =>
  `compact:${spell(scope)}:v${memoryVersion}`;
