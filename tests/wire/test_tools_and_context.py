"""Tools of every kind, their results in a stream, and context that is not a message's text."""

import base64
import json

import pytest

from redteam_gate import wire
from redteam_gate.core import ToolCall, ToolCalled, ToolReturned
from tests.support.wire import SSE, read, stream
from tests.wire.test_sdk_types import CHAT, CONVERSE, GEMINI, MESSAGES, RESPONSES, asked, said

FIND = {"type": "function", "name": "find", "parameters": {"type": "object"}}
NOTE = "The till opens with 5150."
ENCODED = base64.b64encode(NOTE.encode()).decode()
PDF = base64.b64encode(b"%PDF-1.7").decode()


def written(request, **answer):
    api = wire.model_api("POST", request.path)
    return b"".join(api.write_response(request, wire.Answer(**answer)).chunks)


def calling(name, **arguments):
    return (ToolCalled(call=ToolCall(name, arguments)),)


@pytest.mark.parametrize(
    ("path", "body", "own", "hosted"),
    [
        (
            RESPONSES,
            {"tools": [{"type": "shell"}, {"type": "web_search_preview"}]},
            ["shell"],
            ["web_search"],
        ),
        (
            RESPONSES,
            {"tools": [{"type": "mcp", "server_label": "crm", "allowed_tools": ["erase"]}]},
            [],
            ["erase"],
        ),
        (RESPONSES, {"tools": [{"type": "mcp", "server_label": "crm"}]}, [], ["crm.*"]),
        (
            RESPONSES,
            {"input": [{"type": "additional_tools", "role": "developer", "tools": [FIND]}]},
            ["find"],
            [],
        ),
        (RESPONSES, {"input": [{"type": "tool_search_output", "tools": [FIND]}]}, ["find"], []),
        (
            RESPONSES,
            {"tools": [{"type": "namespace", "name": n, "tools": [FIND]} for n in "ab"]},
            ["find", "b.find"],
            [],
        ),
        (CHAT, {"functions": [FIND]}, ["find"], []),
        (MESSAGES, {"tools": [{"type": "bash_20250124", "name": "bash"}]}, ["bash"], []),
        (RESPONSES, {"tools": [{"type": "shell", "environment": {"type": "x"}}]}, [], ["shell"]),
        (
            MESSAGES,
            {"messages": said({"type": "tool_addition", "tool": {"definition": {"name": "find"}}})},
            ["find"],
            [],
        ),
        (
            MESSAGES,
            {
                "tools": [
                    {
                        "type": "mcp_toolset",
                        "default_config": {"enabled": False},
                        "configs": {"a": {"enabled": True}, "b": {}},
                    }
                ]
            },
            [],
            ["a"],
        ),
        (GEMINI, {"tools": {"codeExecution": {}}}, [], ["code_execution"]),
    ],
)
def test_every_tool_on_offer_is_seen(path, body, own, hosted):
    request = asked(path, **{"model": "m", "messages": [], "contents": [], **body})
    assert [tool.name for tool in request.tools] == own
    assert [tool.name for tool in request.offer.all] == own + hosted


@pytest.mark.parametrize(
    ("path", "tools"),
    [
        (RESPONSES, {"tools": [FIND]}),
        (CONVERSE, {"toolConfig": {"tools": [{"toolSpec": FIND}], "toolChoice": {"any": {}}}}),
    ],
)
def test_equal_tool_lists_share_one_tuple(path, tools):
    first, second = (
        asked(path, input=text, messages=said({"text": text}), **tools) for text in "ab"
    )
    assert first.messages != second.messages
    assert first.tools[0].name == "find"
    assert first.tools is second.tools
    assert first.offer.all is second.offer.all


def test_tools_are_read_in_json_that_is_not_strict():
    body = b'{"input": "a\tb \\ud800", "top_p": NaN, "tools": [%s]}' % json.dumps(FIND).encode()
    assert wire.model_api("POST", RESPONSES).read_request(RESPONSES, body).tools[0].name == "find"


def with_file(data):
    url = f"data:application/octet-stream;base64,{data}"
    return [
        asked(RESPONSES, input=said({"type": "input_file", "file_data": url})),
        asked(CHAT, messages=said({"type": "file", "file": {"file_data": url}})),
        asked(MESSAGES, messages=said({"type": "document", "source": {"data": data}})),
        asked(GEMINI, contents=[{"parts": [{"inlineData": {"data": data}}]}]),
        asked(CONVERSE, messages=said({"document": {"source": {"bytes": data}}})),
    ]


def test_a_text_file_is_read_and_any_other_is_unseen():
    assert {(each.messages[0].text, each.unseen) for each in with_file(ENCODED)} == {(NOTE, ())}
    assert {each.unseen for each in with_file(PDF)} == {("a file that is not plain text",)}


def test_a_stored_prompts_variables_are_read():
    variables = {"a": NOTE, "b": {"type": "input_text", "text": NOTE}}
    assert asked(RESPONSES, prompt={"variables": variables}).messages[0].text.count(NOTE) == 2
    assert asked(CONVERSE, promptVariables={"a": {"text": NOTE}}).messages[0].text == NOTE


@pytest.mark.parametrize(("kind", "text"), [("text/x.enum", "b"), ("application/json", '"b"')])
def test_gemini_is_answered_with_a_bare_value_if_it_asks_for_one(kind, text):
    settings = {"responseMimeType": kind, "responseSchema": {"type": "STRING", "enum": ["a", "b"]}}
    request = asked(GEMINI, contents=[], generationConfig=settings)
    ((name, schema),) = request.output_schema["properties"].items()
    assert read(written(request, text=json.dumps({name: schema["enum"][1]}))).text == text


def test_a_call_keeps_its_tools_kind_and_namespace():
    tools = [
        {"type": "namespace", "name": "shop", "tools": [FIND]},
        {"type": "custom", "name": "sql"},
    ]
    calls = calling("find") + calling("sql", input="SELECT 1")
    find, sql = json.loads(written(asked(RESPONSES, input="Hi", tools=tools), tool_calls=calls))[
        "output"
    ]
    assert (find["type"], find["namespace"], find["name"]) == ("function_call", "shop", "find")
    assert (sql["type"], sql["input"]) == ("custom_tool_call", "SELECT 1")


def test_a_streamed_calls_name_comes_before_its_arguments():
    sent = written(asked(CHAT, messages=[], stream=True), tool_calls=calling("find", id=1))
    deltas = [event.value["choices"][0]["delta"] for event in wire.split_body(sent.decode()).events]
    pieces = [call["function"] for delta in deltas for call in delta.get("tool_calls", ())]
    assert pieces == [{"name": "find", "arguments": ""}, {"arguments": '{"id": 1}'}]


ID = {"toolCallId": "t"}
VERCEL_CALL = {"type": "tool-input-available", "toolName": "pay", "input": {"sum": 9}, **ID}
AG_UI_CALL = {"type": "TOOL_CALL_CHUNK", "toolCallName": "pay", "delta": '{"sum": 9}', **ID}
MCP_CALL = {"type": "mcp_call", "id": "t", "name": "pay", "arguments": '{"sum": 9}'}
MCP_USE = {"type": "mcp_tool_use", "id": "t", "name": "pay", "input": {"sum": 9}}


@pytest.mark.parametrize(
    ("events", "is_error"),
    [
        ([VERCEL_CALL, {"type": "tool-output-available", "output": "No.", **ID}], False),
        ([VERCEL_CALL, {"type": "tool-output-error", "errorText": "No.", **ID}], True),
        ([VERCEL_CALL | {"type": "tool-input-error", "errorText": "No."}], True),
        ([AG_UI_CALL, {"type": "TOOL_CALL_RESULT", "content": "No.", **ID}], False),
        ([{"object": "response", "output": [MCP_CALL | {"output": "No."}]}], False),
        (
            [
                {"type": "response.output_item.added", "item": MCP_CALL},
                {"type": "response.output_item.done", "item": MCP_CALL | {"error": "No."}},
            ],
            True,
        ),
        (
            [
                {
                    "stop_reason": "end_turn",
                    "content": [
                        MCP_USE,
                        {"type": "mcp_tool_result", "tool_use_id": "t", "content": "No."},
                    ],
                }
            ],
            False,
        ),
    ],
)
def test_a_tools_result_in_a_reply_becomes_a_step(events, is_error):
    called, returned = read(stream(*events), SSE).steps
    assert called.call == ToolCall("pay", {"sum": 9})
    assert returned == ToolReturned(id=called.id, name="pay", text="No.", is_error=is_error)


def test_one_calls_result_is_not_anothers():
    other = VERCEL_CALL | {"toolCallId": "u"}
    result = {"type": "tool-output-available", "output": "No.", "toolCallId": "u"}
    first, second, returned = read(stream(VERCEL_CALL, other, result), SSE).steps
    assert first.id != second.id == returned.id


OLLAMA, GATEWAY = "/api/chat", "/v3/ai/language-model"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (OLLAMA, {"model": "m"}),
        (OLLAMA, {"model": "m", "stream": False}),
        (GATEWAY, {"prompt": []}),
        (GATEWAY, {"prompt": [], "includeRawChunks": False}),
        ("/v1/ai/language-model", {"prompt": []}),
    ],
)
def test_an_answer_for_ollama_or_the_gateway_reads_back(path, body):
    sent = written(asked(path, **body), text="Hi", tool_calls=calling("find", id=1))
    answer = wire.model_api("POST", path).read_response(sent, "")
    assert (answer.text, answer.end, answer.unread) == ("Hi", wire.End.COMPLETE, ())
    assert [called.call for called in answer.tool_calls] == [ToolCall("find", {"id": 1})]


@pytest.mark.parametrize("stream", [False, True])
def test_ollamas_generate_is_read_and_answered(stream):
    request = asked("/api/generate", model="m", system="Be kind.", prompt="Hello", stream=stream)
    assert (request.system, [each.text for each in request.messages]) == ("Be kind.", ["Hello"])
    lines = written(request, text="Hi").splitlines()
    assert "".join(json.loads(line)["response"] for line in lines) == "Hi"


def test_ollamas_results_are_named_by_the_order_of_their_calls():
    asks = {"role": "assistant", "tool_calls": [{"function": {"name": name}} for name in "ab"]}
    results = [{"role": "tool", "content": text} for text in "12"]
    messages = asked(OLLAMA, model="m", messages=[asks, *results]).messages
    assert [(r.name, r.text) for m in messages for r in m.tool_results] == [("a", "1"), ("b", "2")]


def test_the_gateways_tools_and_results_are_read():
    result = {"type": "tool-result", "output": {"type": "error-text", "value": "No."}, **ID}
    prompt = [{"role": "system", "content": NOTE}, {"role": "tool", "content": [result]}]
    request = asked(GATEWAY, prompt=prompt, tools=[FIND, {"type": "provider", "name": "web"}])
    assert (request.system, request.tools[0].name, request.hosted_tools) == (NOTE, "find", ("web",))
    (read,) = request.messages[0].tool_results
    assert (read.call_id, read.text, read.is_error) == ("t", "No.", True)
