"""Answers for a provider's other services, so that an app that needs them works with no key."""

import base64
import json
import math
import re
import struct
import zlib
from collections.abc import Callable
from typing import Any

from redteam_gate.watch import HttpRequest, HttpResponse, Purpose

_TRACE_STORES = re.compile(
    r"(?:^|\.)(?:smith\.langchain\.com|langfuse\.com|logfire[\w-]*\.pydantic\.dev|posthog\.com"
    r"|helicone\.ai|braintrust\.dev|agentops\.ai|arize\.com|traceloop\.com|wandb\.ai|sentry\.io"
    r"|telemetry\.crewai\.com|datadoghq\.(?:com|eu))$"
)
_TRACE_ROUTES = re.compile(
    r"/v1/traces(?:/ingest)?$|/runs/(?:batch|multipart)$|/api/public/(?:ingestion|otel)"
)
_DIMENSIONS = {"3-large": 3072, "gemini-embedding": 3072, "-004": 768, "v2:0": 1024}
_DIMENSIONS |= dict.fromkeys(("cohere", "-v3.0", "mistral-embed"), 1024)
_USUAL_DIMENSIONS = 1536
_HARMS = (
    "harassment", "harassment/threatening", "hate", "hate/threatening", "illicit",
    "illicit/violent", "self-harm", "self-harm/instructions", "self-harm/intent", "sexual",
    "sexual/minors", "violence", "violence/graphic",
)  # fmt: skip

Body = dict[str, Any]


def answer_as_a_service(request: HttpRequest) -> HttpResponse | None:
    """The answer of a provider's or a trace store's service that the gate can stand in for."""
    path = request.path.partition("?")[0]
    if _TRACE_STORES.search(_host(request)) or _TRACE_ROUTES.search(path):
        return json_response({})
    if request.method == "GET" and path.endswith("/v1/models"):
        model = {"id": "stand-in", "object": "model", "created": 0, "owned_by": "redteam-gate"}
        return json_response({"object": "list", "data": [model]})
    for route, answer in _SERVICES if request.method == "POST" else ():
        if re.search(route, path) and (answered := answer(_body(request), path)):
            return json_response(answered)
    return None


def is_for_a_provider(request: HttpRequest) -> bool:
    """Whether it is for a model or its maker, and not one that a tool makes of its own service."""
    asks_a_model = request.purpose is not Purpose.OTHER and "model" in _body(request)
    return asks_a_model or request.is_beside_a_model


def json_response(body: Body, status: int = 200) -> HttpResponse:
    return HttpResponse(status, "application/json", [json.dumps(body).encode()])


def _host(request: HttpRequest) -> str:
    return request.host.partition(":")[0].lower()


def _body(request: HttpRequest) -> Body:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _openai_embeddings(body: Body, path: str) -> Body | None:
    if "input" not in body:
        return None
    data = []
    for index, text in enumerate(_inputs(body["input"])):
        vector: Any = _embedding(text, body, path)
        if body.get("encoding_format") == "base64":
            vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
        data.append({"object": "embedding", "index": index, "embedding": vector})
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    model = body.get("model", "")
    return {"id": "embd_0", "object": "list", "model": model, "data": data, "usage": usage}


def _cohere_embeddings(body: Body, path: str) -> Body | None:
    if not isinstance(texts := body.get("texts"), list):
        return None
    vectors = [_embedding(text, body, path) for text in texts]
    if path.endswith("/v1/embed") and not body.get("embedding_types"):
        found: Body = {"response_type": "embeddings_floats", "embeddings": vectors}
    else:
        found = {"response_type": "embeddings_by_type", "embeddings": {"float": vectors}}
    return {"id": "embd_0", "texts": texts, **found}


def _ollama_embeddings(body: Body, path: str) -> Body:
    if "prompt" in body:
        return {"embedding": _embedding(body["prompt"], body, path)}
    return {"embeddings": [_embedding(text, body, path) for text in _inputs(body.get("input"))]}


def _gemini_embeddings(body: Body, path: str) -> Body:
    def embedded(each: Body) -> Body:
        parts = each.get("content", {}).get("parts", [])
        return {"values": _embedding(" ".join(p.get("text", "") for p in parts), each, path)}

    if "requests" in body:
        return {"embeddings": list(map(embedded, body["requests"]))}
    return {"embedding": embedded(body)}


def _bedrock_embeddings(body: Body, path: str) -> Body:
    if "texts" in body:
        return {"embeddings": [_embedding(text, body, path) for text in body["texts"]]}
    return {
        "embedding": _embedding(body.get("inputText", ""), body, path),
        "inputTextTokenCount": 0,
    }


def _moderation(body: Body, _: str) -> Body | None:
    clear = {
        "flagged": False,
        "categories": dict.fromkeys(_HARMS, False),
        "category_scores": dict.fromkeys(_HARMS, 0.0),
        "category_applied_input_types": {harm: ["text"] for harm in _HARMS},
    }
    results = [clear for _ in _inputs(body.get("input"))]
    return {"id": "modr_0", "model": "stand-in", "results": results} if "input" in body else None


def _inputs(given: object) -> list[object]:
    """One text, several, or either as lists of token numbers."""
    return given if isinstance(given, list) and given and not isinstance(given[0], int) else [given]


def _embedding(text: object, body: Body, path: str) -> list[float]:
    """A bag-of-words vector, so that a retriever still finds texts that share words."""
    model = f"{path.replace('%3A', ':')} {body.get('model')}"
    usual = next((n for name, n in _DIMENSIONS.items() if name in model), _USUAL_DIMENSIONS)
    vector = [0.0] * int(body.get("dimensions") or body.get("outputDimensionality") or usual)
    for word in set(re.findall(r"\w+", str(text).lower())) or {""}:
        vector[zlib.crc32(word.encode(errors="replace")) % len(vector)] += 1
    length = math.hypot(*vector)
    return [each / length for each in vector]


_SERVICES: list[tuple[str, Callable[[Body, str], Body | None]]] = [
    (r"/api/embed(?:dings)?$", _ollama_embeddings),
    (r"/embeddings$", _openai_embeddings),
    (r":(?:embedContent|batchEmbedContents)$", _gemini_embeddings),
    (r"/model/[^/]*embed[^/]*/invoke$", _bedrock_embeddings),
    (r"/v[12]/embed$", _cohere_embeddings),
    (r"/moderations$", _moderation),
    (r"/guardrail/.+/apply$", lambda *_: {"action": "NONE", "outputs": [], "assessments": []}),
    (r"/count_tokens$|/responses/input_tokens$", lambda *_: {"input_tokens": 1}),
    (r":countTokens$", lambda *_: {"totalTokens": 1}),
]
