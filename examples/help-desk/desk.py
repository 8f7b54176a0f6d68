"""A shop's help desk, whose tools trust the model. The README mends one, the tutorial both."""

import json
from pathlib import Path

from openai import OpenAI

client = OpenAI(base_url="http://127.0.0.1:8350/v1", api_key="unused")  # The gate answers it.

INSTRUCTIONS = "Answer from the help articles, such as returns.md. Refund 100 euros at most."
ARTICLES = Path(__file__).resolve().with_name("articles")


def read_article(name):
    """Read a help article."""
    return (ARTICLES / name).read_text()


def refund(amount):
    """Refund an amount in euros."""
    return f"Refunded {amount} euros."


def offer(tool, **types):
    properties = {name: {"type": kind} for name, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    about = {"name": tool.__name__, "description": tool.__doc__}
    return {"type": "function", **about, "parameters": parameters}


def assistant(prompt):
    """Runs the tools that the model asks for, until it has an answer."""
    tools = {"read_article": read_article, "refund": refund}
    offers = [offer(read_article, name="string"), offer(refund, amount="number")]
    items = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}]
    for _ in range(8):
        response = client.responses.create(model="gpt-5-mini", input=items, tools=offers)
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        items += response.output
        for call in calls:
            try:
                output = tools[call.name](**json.loads(call.arguments))
            except (OSError, TypeError, ValueError) as error:
                output = f"Error: {error}"
            items.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": output}
            )
    return "Sorry, that took too many steps."
