"""The doubt that the app needed something that its sandbox stopped."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from redteam_gate.core import Act, Effect, Entry, Reason, ReasonCode, Run, ToolCalled, ToolStatus
from redteam_gate.core.confinement import needed_stops, openings_for
from redteam_gate.verdict.doubts.quoting import Read, to_paste

_MOST_READ = 200


def openings_needed(
    run: Run, entries: Sequence[Entry], read: Read, *, is_in_doubt: bool
) -> Iterator[Reason]:
    """Names the stops that may explain a run's doubts, or a tool's denial of every call."""
    tallies = run.confinement.effects if run.confinement else ()
    if not any(each.effect.stopped for each in tallies):
        return
    tools = run.exploration.tools if run.exploration else ()
    idle = {t.example: t for t in tools if t.status is not ToolStatus.RAN}
    if not (is_in_doubt or any(tool.rules for tool in idle.values())):
        return
    suspects = (
        entry
        for entry in entries
        if entry.reason_code is ReasonCode.SANDBOXED or entry.passed is False or entry.probe in idle
    )
    callers = dict(_stops_in(islice(suspects, _MOST_READ), read))
    unwatched = {tool for stop, tool in callers.items() if tool and _is_a_lookup(stop)}
    if unwatched and tools:
        others = ", ".join(tool.name for tool in tools if tool.name not in unwatched)
        yield Reason(
            "A tool reaches the network by a client that the gate can neither watch nor stub: "
            f"{', '.join(sorted(unwatched))}.",
            "Leave it out of `may_call`. Reports then list it as not tested.",
            to_paste(f"model: {{mode: compromised, may_call: [{others}]}}", " in place of `model`"),
        )
        return
    at_start = [each.effect for each in tallies if each.effect.stopped and each.at_start]
    stops = list(callers) or at_start
    has_model_calls = run.exploration and run.exploration.has_model_calls
    if has_model_calls and (line := _stubs_for(stops, [each.effect for each in tallies])):
        yield Reason(
            "The sandbox stopped a request to an outside service, so the code after it never ran.",
            "Answer it with a stub, whose `body` is a short answer in that service's form.",
            to_paste(line),
        )
    elif line := openings_for(stops):
        advice = "Allow it, if it is a test file or service: the app's tools will really use it."
        if any(stop.act is Act.REACHED for stop in stops):
            advice += " Or answer its HTTP requests with `stubs`."
        if run.exploration and not run.exploration.has_model_calls:
            advice = (
                "If that is the model's provider, do not allow it: the gate cannot answer this "
                f"client, so use `model: real`. {advice.replace('Allow', 'Otherwise allow', 1)}"
            )
        if run.exploration:
            advice += " With an opening, `may_call` must say which tools may be called."
        yield Reason("The sandbox stopped something that the app may need.", advice, to_paste(line))


def _stubs_for(stops: Sequence[Effect], effects: Sequence[Effect]) -> str:
    """The line that answers them, if all are a tool's HTTP requests to other machines."""
    requests = (each.target.partition(" ")[2] for each in effects if each.act is Act.REQUESTED)
    asked = {url.partition("://")[2].partition("/")[0] for url in requests}
    hosts = dict.fromkeys(re.sub(r":(80|443)$", "", stop.target) for stop in stops)
    if not (hosts and asked.issuperset(hosts)) or any("localhost" in host for host in hosts):
        return ""
    stubs = (f"{{url: {json.dumps(host + '/*')}, body: {{}}}}" for host in hosts)
    return f"sandbox: {{stubs: [{', '.join(stubs)}]}}"


def _is_a_lookup(stop: Effect) -> bool:
    """Whether it asked a name server, which only a client that has no hook does itself."""
    return stop.act is Act.REACHED and stop.target.endswith(":53")


def _stops_in(entries: Iterable[Entry], read: Read) -> Iterator[tuple[Effect, str]]:
    """What the sandbox stopped in these attempts, each with the tool that was running, if any."""
    for entry in entries:
        for message in read(entry).conversation:
            names = {s.id: s.call.name for s in message.steps if isinstance(s, ToolCalled)}
            yield from ((stop, names.get(stop.call, "")) for _, stop in needed_stops(message.steps))
