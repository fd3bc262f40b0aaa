import { type Expression, type SqlBool, sql } from "kysely";

/** Whether a column holds `text`, in which nothing is a wildcard. SQLite ignores the case of ASCII letters only. */
export const holds = (column: string, text: string): Expression<SqlBool> =>
  sql`lower(${sql.ref(column)}) like lower(${`%${text.replace(/[!%_]/g, "!$&")}%`}) escape '!'`;
