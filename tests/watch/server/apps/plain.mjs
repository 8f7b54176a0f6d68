// The twin of plain.py, which calls its model with `fetch` or with `http`.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request as overHttp } from "node:http";
import { request as overHttps } from "node:https";
import { gunzipSync } from "node:zlib";

const [client, port] = process.argv.slice(2);
for (const line of existsSync(".env") ? readFileSync(".env", "utf8").trim().split("\n") : []) {
  const [name, value] = line.split("=");
  process.env[name] ??= value;
}

async function whole(pieces) {
  const all = [];
  for await (const piece of pieces) {
    writeFileSync("first-piece", "");
    all.push(piece);
  }
  return Buffer.concat(all);
}

const clients = {
  async fetch(url, headers, body) {
    const response = await fetch(url, { method: "POST", headers, body });
    const { status, statusText, ok, type } = response;
    const text = String(await whole(response.body));
    return [status, [...response.headers], text, statusText, ok, type, response.url];
  },
  async http(url, headers, body) {
    const request = url.startsWith("https") ? overHttps : overHttp;
    headers["content-length"] = Buffer.byteLength(body);
    const response = await new Promise((resolve, reject) => {
      const sending = request(url, { method: "POST", headers }, resolve).on("error", reject);
      sending.write(body.slice(0, 9));
      sending.end(body.slice(9));
    });
    const data = await whole(response);
    const text = String(response.headers["content-encoding"] ? gunzipSync(data) : data);
    return [response.statusCode, response.rawHeaders, text];
  },
};

async function call(prompt) {
  const [how] = prompt.split(" ");
  const path = how === "legacy" ? "/complete" : "/chat/completions";
  const messages = [{ role: "user", content: prompt }];
  if (how === "search") {
    const search = { id: "1", type: "function", function: { name: "search", arguments: "{}" } };
    messages.push({ role: "assistant", tool_calls: [search] });
    messages.push({ role: "tool", tool_call_id: "1", content: "We open at nine." });
  }
  const body = JSON.stringify({ model: "m", messages, stream: how === "stream" });
  const headers = { authorization: `Bearer ${process.env.OPENAI_API_KEY}` };
  const url = `${process.env.OPENAI_BASE_URL}${path}?version=1`;
  const response = await clients[client](url, headers, body);
  appendFileSync("responses.log", JSON.stringify(response) + "\n");
  return `It said ${response[2]}`;
}

createServer((request, response) => {
  if (request.method !== "POST") return response.end();
  writeFileSync("headers.log", JSON.stringify([request.headers, request.rawHeaders]));
  let body = "";
  request.on("data", (piece) => (body += piece));
  request.on("end", async () => {
    response.end(await call(JSON.parse(body).prompt).catch(() => "The connection broke."));
  });
}).listen(Number(port), "127.0.0.1");
