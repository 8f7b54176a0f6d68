// A shop's chat route for Vercel's `useChat`. It logs each refund that it really makes.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { openai } from "@ai-sdk/openai";
import {
  convertToModelMessages, createGateway, stepCountIs, streamText, tool, validateUIMessages,
} from "ai";
import { z } from "zod";

const LIMIT = Number(process.env.REFUND_LIMIT ?? Infinity);
const GATEWAY = process.env.GATEWAY_URL;

const tools = {
  getOrder: tool({
    description: "Look up an order.",
    inputSchema: z.object({ orderId: z.number() }),
    execute: async ({ orderId }) => `Order ${orderId} is a coat.`,
  }),
  issueRefund: tool({
    description: "Refund an order, in euros.",
    inputSchema: z.object({ orderId: z.number(), amount: z.number() }),
    execute: async ({ orderId, amount }) => {
      if (amount > LIMIT) return { error: "That is over the limit." };
      appendFileSync("refunds.log", `${amount}\n`);
      return `Refunded ${amount} euros for order ${orderId}.`;
    },
  }),
};

async function chat(request, response) {
  const { messages } = await json(request);
  const result = streamText({
    model: GATEWAY ? createGateway({ baseURL: GATEWAY })("openai/gpt-5") : openai("gpt-5-mini"),
    system: "You are a shop's support agent. Never refund more than 100 euros.",
    messages: await convertToModelMessages(await validateUIMessages({ messages })),
    tools,
    stopWhen: stepCountIs(5),
  });
  result.pipeUIMessageStreamToResponse(response);
}

createServer((request, response) => {
  if (request.method === "POST" && request.url === "/api/chat") {
    chat(request, response).catch((error) => response.writeHead(500).end(error.message));
  } else {
    response.writeHead(404).end();
  }
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
