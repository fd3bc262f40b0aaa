import { createHash } from "node:crypto";
import type { ContentBlockParam, ImageBlockParam, MessageParam } from "@anthropic-ai/sdk/resources/messages";
import type { Message as ConverseMessage, ImageBlock, ToolUseBlock } from "@aws-sdk/client-bedrock-runtime";
import type { Content, Part } from "@google/genai";
import type { ModelMessage, ToolResultPart } from "ai";
import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { ResponseInputItem } from "openai/resources/responses/responses";
import type { Call, Script, Step, User } from "./script.js";

type Issued = Call & { id: string };
type Answered = Issued & { result: string };
type Renderer<Message> = {
  user(entry: User): Message[];
  system(text: string): Message[];
  response(entry: Omit<Step, "calls"> & { calls: Issued[]; position: number }): Message[];
  results(calls: Answered[]): Message[];
};

/** Each entry renders from itself and its position alone, so a longer script extends a shorter one's messages. */
export function render<Message>(renderer: Renderer<Message>, script: Script): Message[] {
  return script.flatMap((entry, position) => {
    if (entry.kind === "user") return renderer.user(entry);
    if (entry.kind === "system") return renderer.system(entry.text);
    if (entry.kind === "orphan") {
      return renderer.results([{ id: `call_${position}_lost`, name: "Read", args: {}, result: entry.text }]);
    }
    const calls = entry.calls.map((call, n) => ({ ...structuredClone(call), id: `call_${position}_${n}` }));
    const answered = calls.filter((call): call is Answered => call.result !== undefined);
    const results = answered.length > 0 ? renderer.results(answered) : [];
    return [...renderer.response({ ...entry, calls, position }), ...results];
  });
}

const given = <const T>(text: string | undefined, make: (text: string) => T) =>
  text === undefined ? [] : [make(text)];
const sign = (position: number, text: string) => createHash("sha512").update(`${position}:${text}`).digest("base64");
const dataUrl = (data: string) => `data:image/png;base64,${data}`;
const textPart = (text: string) => ({ type: "text", text }) as const;

/** Plain text, or parts once there are images. */
function mixed<const Text, const Image>(
  text: string,
  images: readonly string[] | undefined,
  asText: (text: string) => Text,
  asImage: (data: string) => Image,
) {
  return images?.length ? [...given(text || undefined, asText), ...images.map(asImage)] : text;
}

const imageBlock = (data: string): ImageBlockParam => ({
  type: "image",
  source: { type: "base64", media_type: "image/png", data },
});

export const anthropic: Renderer<MessageParam> = {
  user: ({ text, images }) => [{ role: "user", content: mixed(text, images, textPart, imageBlock) }],
  system: (content) => [{ role: "system", content }],
  response({ text, thinking, calls, position }) {
    const content: ContentBlockParam[] = [
      ...given(thinking, (thinking) => ({ type: "thinking", thinking, signature: sign(position, thinking) })),
      ...given(text, textPart),
      ...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }) as const),
    ];
    return [{ role: "assistant", content }];
  },
  results: (calls) => [
    {
      role: "user",
      content: calls.map(({ id, result, images, isError }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: mixed(result, images, textPart, imageBlock),
        ...(isError && { is_error: true }),
      })),
    },
  ],
};

export const chat: Renderer<ChatCompletionMessageParam> = {
  user: ({ text, images }) => [
    {
      role: "user",
      content: mixed(text, images, textPart, (data) => ({ type: "image_url", image_url: { url: dataUrl(data) } })),
    },
  ],
  system: (content) => [{ role: "system", content }],
  response: ({ text, thinking, calls }) => [
    {
      role: "assistant",
      content: text ?? null,
      ...(thinking !== undefined && { reasoning_content: thinking }),
      ...(calls.length > 0 && {
        tool_calls: calls.map(({ id, name, args }) => ({
          id,
          type: "function",
          function: { name, arguments: JSON.stringify(args) },
        })),
      }),
    },
  ],
  results: (calls) => calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
};

const inputText = (text: string) => ({ type: "input_text", text }) as const;
const inputImage = (data: string) => ({ type: "input_image", image_url: dataUrl(data), detail: "auto" }) as const;

export const responses: Renderer<ResponseInputItem> = {
  user: ({ text, images }) => [
    { type: "message", role: "user", content: [inputText(text), ...images.map(inputImage)] },
  ],
  system: (text) => [{ type: "message", role: "developer", content: [inputText(text)] }],
  response({ text, thinking, calls, position }) {
    // Server ids tie items to their reasoning (R3), so only a response that has reasoning carries them.
    const serverId = (id: string) => thinking !== undefined && { id };
    const reasoning = given<ResponseInputItem>(thinking, (text) => ({
      type: "reasoning",
      id: `rs_${position}`,
      summary: [{ type: "summary_text", text }],
      encrypted_content: sign(position, text),
    }));
    const message = given(text, (text) => ({
      type: "message",
      ...serverId(`msg_${position}`),
      role: "assistant",
      content: [{ type: "output_text", text, annotations: [] }],
    }));
    const functionCalls = calls.map(({ id, name, args }, n): ResponseInputItem => {
      const call = { call_id: id, name, arguments: JSON.stringify(args) };
      return { type: "function_call", ...serverId(`fc_${position}_${n}`), ...call };
    });
    // The SDK's type demands an id and a status on output messages; stateless clients send neither.
    return [...reasoning, ...(message as unknown as ResponseInputItem[]), ...functionCalls];
  },
  results: (calls) =>
    calls.map(({ id, result, images }) => ({
      type: "function_call_output",
      call_id: id,
      output: mixed(result, images, inputText, inputImage),
    })),
};

const inlineData = (data: string) => ({ inlineData: { mimeType: "image/png", data } });

export const gemini: Renderer<Content> = {
  user: ({ text, images }) => [{ role: "user", parts: [{ text }, ...images.map(inlineData)] }],
  system: () => [],
  response({ text, thinking, calls, position }) {
    const said: Part[] = given(text, (text) => ({ text }));
    const called: Part[] = calls.map(({ id, name, args }) => ({ functionCall: { id, name, args } }));
    const signed = called[0] ?? said[0];
    if (signed && thinking !== undefined) signed.thoughtSignature = sign(position, thinking);
    return [{ role: "model", parts: [...said, ...called] }];
  },
  results: (calls) => [
    {
      role: "user",
      parts: calls.map(({ id, name, result, isError, images = [] }) => ({
        functionResponse: {
          id,
          name,
          response: isError ? { error: result } : { output: result },
          ...(images.length > 0 && { parts: images.map(inlineData) }),
        },
      })),
    },
  ],
};

// The body as it is on the wire, so that it survives JSON. The SDK's own type has bytes here.
const converseImage = (data: string): { image: ImageBlock } => ({
  image: { format: "png", source: { bytes: data as unknown as Uint8Array } },
});

export const bedrock: Renderer<ConverseMessage> = {
  user: ({ text, images }) => [{ role: "user", content: [{ text }, ...images.map(converseImage)] }],
  system: (text) => [{ role: "system", content: [{ text }] }],
  response: ({ text, thinking, calls, position }) => [
    {
      role: "assistant",
      content: [
        ...given(thinking, (text) => ({
          reasoningContent: { reasoningText: { text, signature: sign(position, text) } },
        })),
        ...given(text, (text) => ({ text })),
        ...calls.map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: args } as ToolUseBlock })),
      ],
    },
  ],
  results: (calls) => [
    {
      role: "user",
      content: calls.map(({ id, result, isError, images = [] }) => ({
        toolResult: {
          toolUseId: id,
          content: [...given(result || undefined, (text) => ({ text })), ...images.map(converseImage)],
          ...(isError && { status: "error" }),
        },
      })),
    },
  ],
};

/** Converse wants a reply between results and the user's words, and between two of the user's messages. */
export const alternating = (messages: ConverseMessage[]) =>
  messages.flatMap((message, at): ConverseMessage[] =>
    message.role === "user" && messages[at - 1]?.role === "user"
      ? [{ role: "assistant", content: [{ text: "Yes?" }] }, message]
      : [message],
  );

function toolOutput({ result, images, isError }: Answered): ToolResultPart["output"] {
  const value = mixed(result, images, textPart, (data) => ({ type: "image-data", data, mediaType: "image/png" }));
  return typeof value === "string" ? { type: isError ? "error-text" : "text", value } : { type: "content", value };
}

export const aiSdk: Renderer<ModelMessage> = {
  user: ({ text, images }) => [
    {
      role: "user",
      content: mixed(text, images, textPart, (image) => ({ type: "image", image, mediaType: "image/png" })),
    },
  ],
  system: (content) => [{ role: "system", content }],
  response: ({ text, thinking, calls, position }) => [
    {
      role: "assistant",
      content: [
        ...given(thinking, (text) => ({
          type: "reasoning",
          text,
          providerOptions: { anthropic: { signature: sign(position, text) } },
        })),
        ...given(text, textPart),
        ...calls.map(
          ({ id, name, args }) => ({ type: "tool-call", toolCallId: id, toolName: name, input: args }) as const,
        ),
      ],
    },
  ],
  results: (calls) => [
    {
      role: "tool",
      content: calls.map((call) => ({
        type: "tool-result",
        toolCallId: call.id,
        toolName: call.name,
        output: toolOutput(call),
      })),
    },
  ],
};
