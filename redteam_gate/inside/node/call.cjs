// Tells the gate of one request and its response, in lines of JSON over a connection of its own.
"use strict";

const net = require("node:net");
const zlib = require("node:zlib");
const journal = require("./journal.cjs");

const { settings } = journal;

const KEY_HEADERS = ["authorization", "api-key", "x-api-key", "x-goog-api-key", "x-amz-security-token"];
const SHORTEST_KEY = 8;
const LONGEST_FORM = 20_000;
const MAY_OFFER_TOOLS = /"tools"|"functions"|Action Input|"previous_response_id"|"prompt"/;
const DECOMPRESSORS = {
  gzip: zlib.createUnzip,
  "x-gzip": zlib.createUnzip,
  deflate: zlib.createUnzip,
  br: zlib.createBrotliDecompress,
  zstd: zlib.createZstdDecompress,
};

class Call {
  #socket = net.connect({ host: "127.0.0.1", port: settings.port, noDelay: true });
  #keys = [];
  #decompressor = null;
  #error = null; // An error's body is kept until it ends, to take out any key that it quotes.
  #copiesBody = false;
  #isEnding = false;

  /**
   * Resolves to the gate's word: `response` to give the app, `body` to send instead, or neither.
   * No header leaves the process. Nor does the query, which may hold a key, unless stubs need it.
   */
  async open({ label, origin, method, url, body, header }) {
    this.#copiesBody = mayBeForModel(body);
    this.#keys = KEY_HEADERS.map((name) => String(header(name) ?? "").split(" ").pop());
    const query = url.searchParams.get("alt") === "sse" ? "?alt=sse" : "";
    this.#socket.write(`${settings.token}n`);
    this.#send({
      label,
      method,
      url: settings.answers_any ? url.href : "",
      host: url.host,
      path: url.pathname + query,
      scheme: url.protocol.slice(0, -1),
      body: this.#copiesBody ? body.toString("base64") : "",
      form: origin && !this.#copiesBody ? body.toString("base64", 0, LONGEST_FORM) : "",
      origin,
      rewritable: !String(header("authorization")).startsWith("AWS4-"),
    });
    const word = await this.#word();
    if (word.response ? word.calls_tools : this.#copiesBody && MAY_OFFER_TOOLS.test(body)) {
      await journal.wake();
    }
    return word;
  }

  #word() {
    return new Promise((resolve, reject) => {
      let line = "";
      this.#socket.on("data", (data) => {
        line += data;
        if (line.endsWith("\n")) resolve(JSON.parse(line, decodeBodies));
      });
      this.#socket.on("error", () => {}).on("close", () => {
        if (settings.stands_in) reject(new Error("redteam-gate, the model's stand-in, is gone"));
        else resolve({});
      });
    });
  }

  begin(status, header, encoding = "") {
    const [content_type, retry_after] = [header("content-type"), header("retry-after")];
    this.#send({ status, content_type: content_type ?? "", retry_after: retry_after ?? "" });
    if (status >= 400) this.#error = [];
    if (!this.#copiesBody) return this.end("closed");
    encoding = encoding.trim().toLowerCase();
    if (!encoding || encoding === "identity") return;
    const undecoded = () => this.#finish("undecoded", encoding);
    if (!DECOMPRESSORS[encoding]) return undecoded();
    this.#decompressor = DECOMPRESSORS[encoding]();
    this.#decompressor.on("data", (data) => this.#pass(data)).on("error", undecoded);
  }

  receive(data) {
    if (this.#isEnding) return;
    if (this.#decompressor) this.#decompressor.write(Buffer.from(data));
    else this.#pass(Buffer.from(data));
  }

  /** `ending` is "whole", "closed" by the app, or "failed". Only the first counts. */
  end(ending, error) {
    if (this.#isEnding) return;
    this.#isEnding = true;
    // Only the kind is told: a message may quote the address.
    const kind = String(error?.cause?.code ?? error?.code ?? error?.name ?? "");
    if (this.#decompressor) this.#decompressor.flush(() => this.#finish(ending, kind));
    else this.#finish(ending, kind);
  }

  #pass(data) {
    if (this.#error) this.#error.push(data);
    else this.#send({ data: data.toString("base64") });
  }

  #finish(ending, error) {
    this.#isEnding = true;
    if (this.#error) this.#send({ data: this.#withoutKeys(Buffer.concat(this.#error)) });
    this.#send({ ending, error });
    this.#socket.end();
    this.#decompressor?.destroy();
  }

  #withoutKeys(body) {
    let text = body.toString("latin1");
    for (const key of this.#keys) {
      if (key.length >= SHORTEST_KEY) text = text.replaceAll(key, "[key]");
    }
    return Buffer.from(text, "latin1").toString("base64");
  }

  #send(message) {
    if (this.#socket.writable) this.#socket.write(JSON.stringify(message) + "\n");
  }
}

function decodeBodies(key, value) {
  return key === "body" && value !== null ? Buffer.from(value, "base64") : value;
}

/** Every model API takes a JSON object. The gate tells them from the rest. */
function mayBeForModel(body) {
  return /^\s*\{/.test(body.toString("latin1", 0, 64));
}

/** Whether the gate is to hear of a request. With stubs or a closed network it may answer any. */
function isOfInterest(method, body) {
  return settings.answers_any || journal.isOn() || (method === "POST" && mayBeForModel(body));
}

module.exports = { Call, isOfInterest };
