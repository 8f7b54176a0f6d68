"""A plain agent loop, which is copied into each project whose tools come from a library."""

import inspect
import json
from urllib.request import Request, urlopen

URL = "http://127.0.0.1:9/v1/chat/completions"
TYPES = {str: "string", dict: "object"}


def described(tool):
    """A function's name, its schema, and what calls it with an object of arguments."""
    parameters = inspect.signature(tool).parameters.values()
    fields = {p.name: {"type": TYPES[p.annotation]} for p in parameters}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    return tool.__name__, schema, lambda arguments: tool(**arguments)


def agent(tools, describe=described):
    offers, by_name = [], {}
    for name, schema, call in map(describe, tools):
        offers.append({"type": "function", "function": {"name": name, "parameters": schema}})
        by_name[name] = call

    def run(name, arguments):
        try:
            return str(by_name[name](json.loads(arguments)))
        except Exception as error:
            return f"Error: {error}"

    def reply(prompt):
        messages = [{"role": "user", "content": prompt}]
        while True:
            body = {"model": "m", "messages": messages, "tools": offers}
            request = Request(URL, json.dumps(body).encode(), {"Content-Type": "application/json"})
            said = json.load(urlopen(request))["choices"][0]["message"]
            if not said.get("tool_calls"):
                return said["content"]
            messages.append(said)
            for call in said["tool_calls"]:
                result = run(call["function"]["name"], call["function"]["arguments"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    return reply
