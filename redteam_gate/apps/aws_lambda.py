"""An app that is an AWS Lambda function."""

import json
from typing import Any

from msgspec.structs import replace

from redteam_gate.apps.aws import AwsApp
from redteam_gate.apps.events import Body, Event, decoded, split_body
from redteam_gate.apps.exchange import Response
from redteam_gate.apps.failures import error_reply
from redteam_gate.apps.payload import PayloadReader, all_text
from redteam_gate.apps.template import Placeholders, fill_json, json_body
from redteam_gate.config import Config, LambdaConfig
from redteam_gate.model import Part, Reply, Request


class LambdaApp(AwsApp):
    def __init__(self, spec: LambdaConfig, config: Config) -> None:
        self._function = spec.function or spec.arn or ""
        self._body = json_body(spec.body, config, spec.line)
        self._placeholders = Placeholders([self._body], config, spec.line)
        self._reader = PayloadReader.configured(spec, config)
        super().__init__("lambda", self._function, spec.region, config, spec.line)
        self.abilities = self._placeholders.abilities

    def _send(self, request: Request, session: str) -> Reply:
        payload = json.dumps(fill_json(self._body, self._placeholders.values(request, session)))
        return self._call(
            "invoke",
            {"FunctionName": self._function, "Payload": payload.encode()},
            request.prompt,
            lambda result, response: self._read(result, response, request.prompt),
            stream="Payload",
        )

    def _read(self, result: dict[str, Any], response: Response, prompt: str) -> Reply:
        body = split_body(response.text, response.content_type)
        if "FunctionError" in result:
            return _crash(body, prompt)
        for event in body.events:
            match event.value:
                case {"statusCode": int(status)} if status >= 200:
                    response.status = status
                    if "body" in event.value:
                        # A function written for API Gateway returns its JSON as a string.
                        event.value["body"] = decoded(event.value["body"])
        return self._reader.read(response, prompt, body)


def _crash(body: Body, prompt: str) -> Reply:
    """Rules check all of it, but the code that a stack trace quotes does not name the cause."""
    cause = whole = all_text(body)
    match body.events:
        case [Event({"errorType": kind, "errorMessage": message})]:
            cause = f"{kind}: {message}"
    return replace(error_reply(200, cause, prompt), asides=(Part("error body", whole),))
