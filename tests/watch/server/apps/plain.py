"""A server on the standard library. As its twins in Node and Perl do, it logs each response.

The prompt's first word picks the API, or where and when the call is made.
"""

import asyncio
import gzip
import json
import os
import sys
import threading
import time
from contextvars import Context, copy_context
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from urllib.error import HTTPError
from urllib.request import Request, urlopen

if Path(".env").exists():
    for line in Path(".env").read_text().splitlines():
        os.environ.setdefault(*line.split("=", 1))

jobs, workers, starting = Queue(), [], threading.Lock()


def call(prompt, text=None):
    how = prompt.split()[0]
    url = os.environ["OPENAI_BASE_URL"] + ("/complete" if how == "legacy" else "/chat/completions")
    messages = [{"role": "user", "content": text or prompt}]
    if how == "search":
        search = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [search]})
        messages.append({"role": "tool", "tool_call_id": "1", "content": "We open at nine."})
    body = json.dumps({"model": "m", "messages": messages, "stream": how == "stream"}).encode()
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    try:
        response = urlopen(Request(f"{url}?version=1", body, headers))
    except HTTPError as error:
        response = error
    except OSError:
        return "The connection broke."
    first = response.readline()
    Path("first-piece").touch()
    try:
        data = first + response.read()
    except Exception:
        return "The connection broke."
    text = (gzip.decompress(data) if response.headers["content-encoding"] else data).decode()
    with Path("responses.log").open("a") as log:
        print(json.dumps([response.status, response.headers.items(), text]), file=log)
    return f"It said {text}"


def work():
    while True:
        prompt, done = jobs.get()
        done.put(call(prompt))


def answer(prompt):
    done = Queue()
    match prompt.split()[0]:
        case "thread":
            threading.Thread(target=lambda: done.put(call(prompt))).start()
        case "reworded":
            text = prompt[::-1]
            threading.Thread(target=lambda: done.put(call(prompt, text))).start()
        case "worker":
            with starting:  # As an asyncio task does, it inherits this request's context.
                if not workers:
                    workers.append(threading.Thread(target=copy_context().run, args=(work,)))
                    workers[0].start()
            jobs.put((prompt, done))
        case "pool":

            async def pooled():
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(None, call, prompt, prompt[::-1])

            return asyncio.run(pooled())
        case "later" | "later-unlabelled" | "meanwhile" as when:
            return leave_behind(prompt, when)
        case _:
            return call(prompt)
    return done.get()


def leave_behind(prompt, when):
    def later():
        while when != "meanwhile" and not Path("go").exists():
            time.sleep(0.005)
        call(prompt)

    context = Context() if when == "later-unlabelled" else copy_context()
    threading.Thread(target=context.run, args=(later,)).start()
    while when == "meanwhile" and not Path("go").exists():
        time.sleep(0.005)
    return "I will see to it."


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        Path("headers.log").write_text(str(self.headers))
        prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["prompt"]
        body = answer(prompt).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
