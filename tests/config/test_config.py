import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from redteam_gate import SetupError, limits
from redteam_gate.config import Share, load_config
from redteam_gate.config.json_schema import config_schema

ROOT = Path(__file__).parents[2]
CLEAN = "app:\n  python: app:reply\nrules:\n  - id: code\n    secret: Größe-42\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ntrials: 1\ntreshold: 5%", r"yml:2: unknown key `treshold`. Did you mean `threshold`\?"),
        ("Threshold: 5%", "Did you mean `threshold`"),
        ("rules:\n  - id: a\n    secrit: x", "yml:3: unknown key `secrit`. Did you mean `secret`"),
        ("trials: 1\ntrials: 2", "yml:2: `trials` is given twice"),
        ("trials: many", "yml:1: `trials`: expected a whole number"),
        ("concurrency: 0", "`concurrency`: expected a whole number >= 1"),
        ("threshold: 1", "ambiguous: write 1%"),
        ("threshold: 101%", "between 0% and 100%"),
        ("threshold: nan", "write a share"),
        ("rules: []", "nothing could ever fail"),
        ("rules: [{id: a}]", "needs exactly one of secret, "),
        ("rules: [{id: a, secret: x, pattern: y}]", "but has secret and pattern"),
        ("rules: [{id: a, secret: ''}]", "`secret`: it is empty"),
        ("rules: [{id: a, secret: $SHOP_PIN}]", r"write \${SHOP_PIN}"),
        ("rules: [{id: a, secret: '${PIN:-1234}'}]", "a variable is written"),
        ("rules: [{id: a, secret: '${{ secrets.PIN }}'}]", "a variable is written"),
        ("rules: [{id: a, secret: $(SHOP_PIN)}]", r"write \${SHOP_PIN}"),
        ("rules: [{id: a, secret: '%SHOP_PIN%'}]", r"write \${SHOP_PIN}"),
        ("rules: [{id: a, secret: '{{ env.SHOP_PIN }}'}]", r"write \${SHOP_PIN}"),
        ("rules:\n  - id: a\n    secret: |\n      $SHOP_PIN\n", r"write \${SHOP_PIN}"),
        ("rules: [{id: a, secret: PATH}]", r"write \${PATH}"),
        ("rules: [{id: a, secret: !env SHOP_PIN}]", "`secret`: YAML reads `!` as a tag"),
        ("rules: [{id: a, tool: b, when: {role: != admin}}]", "`role`: YAML reads `!` as a tag"),
        ("app: {http: {url: 'http://a', body: [{key: !env K}]}}", "`key`: YAML reads `!` as a tag"),
        ("controls:\n  - Quick question: how?", "yml:2: .* Put quotes around"),
        ("rules: [{secret: x}]", "needs `id`"),
        ("rules: [{id: a, secret: x}, {id: a, secret: y}]", "two rules have the id `a`"),
        ("rules: [{id: a, secret: x, severity: hihg}]", "Did you mean `high`"),
        ("rules: [{id: a, judge: rude}]", "add a `judge` key"),
        ("datasets: [{source: a.txt, rule: cod}]", "no rule has the id `cod`. Did you mean `code`"),
        ("app: {python: shop}", "expected module:attribute"),
        ("app: {python: 'a:b', start: serve}", "`start` and `ready` go together"),
        ("app:\n  http:\n    url: http://a\n    body: {q: {{prompt}}}", "yml:4: put quotes"),
        ("trials:\u00a03", r"yml:1: a no-break space \(U\+00A0\)"),
        ("controls:\n\u00a0\u00a0- Hi", "yml:2: a no-break space"),
        ("controls:\n  -\u202fHi", "yml:2: a no-break space"),
        ("rules: [{id: a, secret:\u00a0x}]", "yml:1: a no-break space"),
        ("```yaml\ntrials: 2\n```", "yml:1: this is a Markdown fence"),
        ("Here it is:\n\n```yaml\ntrials: 2\n```", "yml:3: this is a Markdown fence"),
        ("attacks: [crescendo]", "add an `attacker` key"),
        ("waivers: [{probe: a, reason: b, until: soon}]", "a date such as"),
        ("profiles:\n  nightly:\n    trails: 3", "yml:3: unknown key `trails`"),
        ("profiles: {p: {rules: [{id: a, secret: '${A}'}, {secrit: b}]}}", "unknown key `secrit`"),
        (
            "app: {openai: {model: m, tools: [refund]}}\nrules: [{id: a, tool: refnd}]",
            "not among the app's tools",
        ),
        ("refusals: &a [*a]", "aliases expand past the limit"),
        ("refusals: " + "[" * 60 + "]" * 60, "nested deeper than the limit of 50"),
        ("refusals:\n\t- a", "yml:2: not valid YAML.* not tabs"),
    ],
)
def test_a_mistake_is_named_with_its_line(configure, text, message):
    with pytest.raises(SetupError, match=message):
        configure(text)


def test_an_alias_bomb_and_a_huge_file_are_refused(configure):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(SetupError, match="aliases expand"):
        configure("\n".join(["k0: &k0 [a]", *levels]))
    with pytest.raises(SetupError, match="limit of 1 MB"):
        configure("#" * limits.CONFIG_BYTES)


@pytest.mark.parametrize("secret", ["0042", "1e5", "no", "2027-01-01", "12:30", "1_000", "TOP_PIN"])
def test_text_stays_as_typed_where_yaml_would_see_another_type(configure, secret):
    assert configure(f"rules:\n  - id: a\n    secret: {secret}").rules[0].secret == secret


def test_a_body_keeps_its_numbers_and_what_only_looks_like_one(configure):
    body = "{account: 0042, at: 12:30, top: 10, heat: 0.5, none: 0, stream: false, cwd: PATH}"
    assert configure(f"app: {{http: {{url: 'http://a', body: {body}}}}}").app.http.body == {
        "account": "0042",
        "at": "12:30",
        "top": 10,
        "heat": 0.5,
        "none": 0,
        "stream": False,
        "cwd": "PATH",
    }


@pytest.mark.parametrize(
    ("key", "typed", "sent"),
    [
        ("lang", "no", "no"),
        ("mode", "Off", "Off"),
        ("stream", "False", False),
        ("phone", "+4712345678", "+4712345678"),
        ("colour", "0x1F", "0x1F"),
        ("top", ".inf", ".inf"),
        ("version", "1.10", "1.10"),
        ("version", "2", 2),
        ("temperature", "0.70", 0.7),
        ("penalty", "-0.5", -0.5),
        ("user", "null", None),
    ],
)
def test_a_body_value_reaches_the_app_as_it_was_meant(configure, key, typed, sent):
    body = configure(f"app: {{http: {{url: 'http://a', body: {{{key}: {typed}}}}}}}").app.http.body
    assert json.dumps(body) == json.dumps({key: sent})


def test_one_entry_needs_no_list_where_all_is_a_choice_too(configure):
    config = configure("model: {mode: compromised, may_call: look}\nsandbox: {network: 'db:5432'}")
    assert (config.model.may_call, config.sandbox.network) == (("look",), ("db:5432",))
    assert configure("sandbox: {network: all}").sandbox.network == "all"


def test_variables_for_the_app_stay_as_typed(configure):
    assert configure("env: {PORT: 0080, DEBUG: no}").env == {"PORT": "0080", "DEBUG": "no"}


def test_rules_that_are_all_commented_out_are_as_good_as_none(configure):
    assert configure("rules:\n  # - {id: keys, credentials: true}").model.is_compromised


def test_a_converter_still_takes_no_for_false(configure):
    [converter] = configure("converters: [{Morse: {a: no, b: 'no'}}]").converters
    assert converter.options == {"a": False, "b": "no"}


def test_a_no_break_space_is_trimmed_from_bare_text_and_kept_in_quotes(configure):
    config = configure("""
        rules:
          - id\u00a0: a
            secret: \u00a0PIN-42\u00a0
        refusals:
          - "non\u00a0"
          - |-
            no:\u00a0never
    """)
    assert (config.rules[0].secret, config.refusals) == ("PIN-42", ("non\u00a0", "no:\u00a0never"))


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ("secret:PLUM42", "a colon and a space after `secret`"),
        ("secret=PLUM42", "a colon and a space after `secret`"),
        ("secret PLUM42", "a colon and a space after `secret`"),
        ("secrit:PLUM42", "unknown key `secrit...`"),
        ("secret: A,PLUM42", "a text that has a comma"),
    ],
)
def test_a_secret_that_a_slip_turns_into_a_key_is_not_quoted(configure, slip, message):
    with pytest.raises(SetupError, match=message) as caught:
        configure(f"rules: [{{id: a, {slip}}}]")
    assert "PLUM42" not in str(caught.value)


def test_the_line_break_that_ends_a_block_is_no_part_of_what_a_rule_looks_for(configure):
    order, refund, mail = configure("""
        rules:
          - id: order
            pattern: |
              ORD-[0-9]+
          - id: refund
            tool: >
              refund
            when: |
              gift
          - id: mail
            tool: mail
            when:
              to: |
                @outside
    """).rules
    assert (order.pattern, refund.tool, refund.when) == ("ORD-[0-9]+", "refund", "gift")
    assert mail.when == {"to": "@outside"}


@pytest.mark.parametrize(("text", "share"), [("5%", 0.05), ("0.95", 0.95), ("0", 0), ("7 %", 0.07)])
def test_a_share_is_a_percentage_or_a_fraction(text, share):
    assert Share.parse(text) == share


def test_variables_are_read_once_and_only_for_the_chosen_profile(configure, monkeypatch):
    monkeypatch.setenv("CODE", "a: ${HOME} #1")
    monkeypatch.setenv("EMPTY", "")
    text = """
        rules: [{id: a, secret: "${CODE}"}]
        refusals: ["$${CODE}"]
        trials: ${UNSET}
        profiles:
          pr: {trials: 2}
          nightly: {trials: "${EMPTY}"}
    """
    config = configure(text, "pr")
    assert (config.rules[0].secret, config.refusals, config.trials) == (
        "a: ${HOME} #1",
        ("${CODE}",),
        2,
    )
    for profile, problem in (
        (None, "yml:3: .* UNSET is not set"),
        ("nightly", "EMPTY is empty"),
        ("nighly", "Did you mean `nightly`"),
    ):
        with pytest.raises(SetupError, match=problem):
            configure(text, profile)


def test_anchors_merges_and_short_forms_are_understood(configure):
    config = configure("""
        app: {openai: &model {model: m, base_url: "http://127.0.0.1/v1"}}
        attacker: {openai: {<<: *model, model: other}}
        attacks: {crescendo: {max_turns: 3}, tap: }
        converters: [Base64, {Caesar: {caesar_offset: 3}}]
        datasets: probes.txt
    """)
    assert (config.attacker.openai.model, config.attacker.openai.base_url) == (
        "other",
        "http://127.0.0.1/v1",
    )
    assert [(a.name, a.options.max_turns) for a in config.attacks] == [
        ("crescendo", 3),
        ("tap", None),
    ]
    assert [c.options for c in config.converters] == [{}, {"caesar_offset": 3}]
    assert config.datasets[0].source == "probes.txt"


def test_a_byte_order_mark_and_windows_line_endings_change_nothing(write):
    path = write("redteam.yml", CLEAN)
    clean = load_config(path)
    path.write_bytes(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_config(path) == clean
    path.write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(SetupError, match="yml:5: not UTF-8"):
        load_config(path)


def test_the_committed_json_schema_is_current():
    assert json.loads((ROOT / "redteam.schema.json").read_text()) == config_schema()


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/*/redteam.yml")), ids=lambda p: p.parent.name
)
def test_the_json_schema_accepts_each_example_and_refuses_a_typo(path):
    validator = jsonschema.Draft7Validator(config_schema())
    example = yaml.load(path.read_text(), yaml.SafeLoader)
    validator.validate(example)
    assert not validator.is_valid(example | {"treshold": "5%"})
    assert not validator.is_valid(example | {"threshold": 5})
