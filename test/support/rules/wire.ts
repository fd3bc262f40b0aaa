/** Any message, item, block, part or tool, with the fields that the rules read. None can be relied on. */
export type Node = {
  type?: string;
  role?: string;
  id?: string;
  name?: string;
  text?: string;
  content?: string | Node[] | null;
  parts?: Node[];
  functionCall?: Node;
  functionResponse?: Node;
  tool_calls?: Node[];
  cache_control?: { ttl?: string } | null;
  caller?: Node;
  [field: string]: unknown;
};

export type Body = Node & { system?: Node["content"]; tools?: Node[] };
export type Rules = (list: Node[], context: { body: Body; allowOpenEnd: boolean }) => Iterable<string>;

/** Content as blocks: a string is one text block. */
export function blocksOf(content: Node["content"]): Node[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content : [];
}

export const isBlank = (block: Node) => typeof block.text === "string" && block.text.trim() === "";

export const isInstruction = ({ role }: Node) => role === "system" || role === "developer";

export function* startsWithUser(list: Node[]) {
  if (list.find((message) => !isInstruction(message))?.role !== "user") yield "START no user message comes first";
}
