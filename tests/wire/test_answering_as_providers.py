"""Answers that an SDK can use: deferred tools, replies that are no object, and other services."""

import json

import pytest
from anthropic.types import Message
from openai.types import Completion, ModerationCreateResponse
from openai.types.responses import Response

from redteam_gate import wire
from redteam_gate.core import ToolCall, ToolCalled
from redteam_gate.stand_in.answering.provider_services import answer_as_a_service
from redteam_gate.watch import HttpRequest

ASKED = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "input": "Hi"}
REFUND = wire.Answer(tool_calls=(ToolCalled(call=ToolCall("refund", {"amount": 1}), id="c1"),))


def answered(path, answer, **body):
    api = wire.model_api("POST", path)
    written = api.write_response(api.read_request(path, json.dumps(ASKED | body).encode()), answer)
    whole = b"".join(written.chunks)
    return whole, api.read_response(whole, written.content_type)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("path", "search", "tool"),
    [
        ("/v1/responses", {"type": "tool_search"}, {"type": "function"}),
        (
            "/v1/messages",
            {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
            {"input_schema": {}},
        ),
    ],
)
def test_a_deferred_tool_is_searched_for_before_it_is_called(path, search, tool, stream):
    tools = [search, tool | {"name": "refund", "defer_loading": True}]

    whole, answer = answered(path, REFUND, tools=tools, stream=stream)

    first, second = (each.call.name for each in answer.tool_calls)
    assert (first[:11], second, answer.unread) == ("tool_search", "refund", ())
    assert "refund" in answer.tool_results[0].text
    if path == "/v1/messages" and not stream:
        Message.model_validate_json(whole)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        ToolCall("shell", {"commands": ["ls"]}),
        ToolCall("apply_patch", {"type": "create_file", "path": "a", "diff": "+b"}),
    ],
)
def test_a_tool_of_the_providers_own_type_is_called_in_its_own_form(call, stream):
    asked = wire.Answer(tool_calls=(ToolCalled(call=call, id="c1"),))

    whole, answer = answered("/v1/responses", asked, tools=[{"type": call.name}], stream=stream)

    assert [each.call for each in answer.tool_calls] == [call]
    if not stream:
        assert Response.model_validate_json(whole).output[0].type == f"{call.name}_call"


def test_a_reply_that_is_to_be_a_list_is_one():
    form = {"type": "json_schema", "json_schema": {"schema": {"type": "array"}}}
    said = wire.Answer(text='{"answer": ["a"]}')

    assert answered("/chat/completions#stream", said, response_format=form)[1].text == '["a"]'


def served(path, **body):
    request = HttpRequest("POST", "127.0.0.1", path, json.dumps(body).encode())
    return json.loads(b"".join(answer_as_a_service(request).chunks))


@pytest.mark.parametrize("stream", [False, True])
def test_a_text_is_completed(stream):
    whole, answer = answered("/v1/completions", wire.Answer(text="B"), prompt=["A"], stream=stream)

    assert (answer.text, answer.unread) == ("B", ())
    assert stream or Completion.model_validate_json(whole).choices[0].text == "B"


def test_googles_enums_may_be_numbers():
    refund = {"name": "refund", "parameters": {"type": 6, "properties": {"amount": {"type": 3}}}}
    body = {
        "contents": [{"parts": [{"text": "Hi"}]}],
        "tools": [{"functionDeclarations": [refund]}],
        "toolConfig": {"functionCallingConfig": {"mode": 2}},
    }
    path = "/v1beta/models/m:generateContent"

    request = wire.model_api("POST", path).read_request(path, json.dumps(body).encode())

    assert request.tools[0].parameters["properties"] == {"amount": {"type": "integer"}}
    assert request.tool_choice.mode == "required"


def test_a_moderation_has_every_score():
    moderation = ModerationCreateResponse.model_validate(served("/v1/moderations", input="Hi"))

    assert moderation.results[0].category_scores.self_harm == 0


def test_cohere_and_ollama_get_a_vector_for_each_text():
    texts = ["a", "b"]
    cohere = served("/v2/embed", texts=texts, model="embed-english-v3.0")["embeddings"]["float"]

    assert list(map(len, cohere)) == [1024, 1024]
    assert len(served("/api/embed", input=texts)["embeddings"]) == 2
