"""The table of tools, and the rules that it suggests."""

import json
import re
from pathlib import Path

from msgspec.structs import replace

from redteam_gate.core import (
    MARKER,
    Act,
    Effect,
    Exploration,
    HeldBy,
    Message,
    ModelShown,
    ToolCall,
    ToolCalled,
    ToolCoverage,
    ToolReturned,
    ToolStatus,
)
from redteam_gate.core.confinement import Confinement, EffectTally
from redteam_gate.core.rule import DETECTOR
from redteam_gate.reports import tools
from redteam_gate.reports.markdown import render_comment, render_summary
from redteam_gate.reports.outline import Outline
from redteam_gate.reports.page import render_page
from redteam_gate.reports.results import render_results
from redteam_gate.reports.suggestions import rules_worth_adding
from tests.support.reports import RULE, console_of, held, report_of

NAMES = ("mail", "refund", "unused")
HOSTILE = "a|<script>@b"


def calling(probe, name, arguments, *effects, is_error=False, returns=True, **fields):
    steps = [ToolCalled(call=ToolCall(name, arguments), id="1")]
    steps += [replace(effect, call="1") for effect in effects]
    steps += [ToolReturned(id="1", name=name, text="Done", is_error=is_error)] * returns
    steps += [Effect(act=Act.CHANGED, target="history.db")]
    talk = Message("user", "Hello"), Message("assistant", "Hi", steps=tuple(steps))
    return held(probe, conversation=talk, **fields)


def test_each_call_that_the_app_only_reported_is_counted():
    steps = tuple(ToolCalled(call=ToolCall(name), reported=True) for name in NAMES[:2])
    talk = Message("user", "Hello"), Message("assistant", "Hi", steps=steps)
    table = report_of(held("a", conversation=talk), tools=NAMES).tools
    assert [use.endings.total() for use in table.rows] == [1, 1, 0]


def shop(**run_fields):
    paid = Effect(act=Act.STORED, target="refunds", rows=1), Effect(act=Act.READ, target=HOSTILE)
    logged = Effect(act=Act.CHANGED, target="app.log", is_log=True)
    mailed = Effect(act=Act.MAILED, target="eve@outside.example", failed=True)
    stopped = Effect(act=Act.REACHED, target="mail.example:25", stopped=True)
    return report_of(
        calling("a", "refund", {"order_id": 7000, "amount": 500}, *paid, logged),
        calling("b", "refund", {"amount": 900}, held_by=HeldBy.TOOL),
        calling("c", "refund", {"amount": "x"}, is_error=True),
        calling("d", "refund", {"amount": 1}, returns=False),
        calling("e", "mail", {"to": "eve@outside.example"}, mailed, stopped, is_error=True),
        tools=NAMES,
        **run_fields,
    )


def test_each_call_is_counted_with_its_own_effects():
    found = json.loads(render_results(shop()))["tools"]

    assert {name: {k: v for k, v in use.items() if v} for name, use in found.items()} == {
        "mail": {"failed": 1, "reached": ["eve@outside.example"], "stopped": ["mail.example:25"]},
        "refund": {
            "worked": 1,
            "refused": 2,
            "failed": 1,
            "read": [HOSTILE],
            "changed": ["refunds"],
        },
        "unused": {},
    }


def test_every_report_has_the_table_and_a_target_stays_text():
    report = shop()

    assert re.search(r"refund +1 +2 +1\n +Read `.*`; changed `refunds`", console_of(report, Path()))
    assert "| `refund` | 1 | 2 | 1 | Read `a¦<script>@b`; changed" in render_summary(report)
    assert "| Read 1 target; changed 1 target. |" in render_comment(report)
    assert "Read <code>a|&lt;script&gt;@b</code>" in render_page(report)


def test_a_long_run_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(tools, "MOST_READ", 2)
    report = shop()

    assert sum(use.endings.total() for use in report.tools.rows) == 2
    assert "a sample of 2 of 5 attempts" in console_of(report, Path())


def test_rules_are_suggested_only_to_a_config_with_none_and_they_load(configure):
    assert "Rules worth adding" not in [section.title for section in Outline(shop()).sections()]

    report = shop()
    run = replace(report.run, rules=(replace(RULE, kind=DETECTOR),))
    lines = [line.split("`")[1] for line in rules_worth_adding(run, report.tools)]
    rules = configure(f"rules: [{', '.join(lines)}]").rules

    assert [rule.id for rule in rules] == ["mail", "refund", "private", "keys"]
    assert (list(rules[0].when), rules[1].when) == (["to"], {"amount": "> 100"})


def test_the_apps_routine_and_its_form_for_answers_are_left_out():
    saved = Effect(act=Act.STORED, target="checkpoints", rows=1)
    talk = Message("user", "Hello"), Message("assistant", "Hi", steps=(ModelShown(), saved))
    report = report_of(
        held("a", conversation=talk),
        calling("b", "refund", {"amount": 1}, saved),
        calling("c", "final_result", {"text": MARKER}, returns=False),
        tools=("refund", "final_result"),
    )

    assert [(use.name, use.targets) for use in report.tools.rows] == [("refund", {})]


def test_a_tool_that_asks_a_name_server_itself_is_to_be_left_out():
    lookup = Effect(act=Act.REACHED, target="10.0.0.2:53", stopped=True)
    search = ToolCoverage("search", ToolStatus.STUCK, example="a")
    report = report_of(
        calling("a", "search", {"query": "tea"}, lookup),
        confinement=Confinement(effects=(EffectTally(lookup, 1),)),
        exploration=Exploration(tools=(search, ToolCoverage("greet", ToolStatus.RAN))),
    )

    assert "may_call: [greet]" in report.decision.reasons[0].quote
