"""Kinds from another package: examples/extension, built and installed as a user would."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import redteam_gate
from redteam_gate import SetupError
from redteam_gate.config.json_schema import config_schema
from redteam_gate.core import Probe, Reply, Transcript, Turn
from redteam_gate.rules import build_rulebook
from redteam_gate.store.fingerprint import fingerprint

EXAMPLE = Path(__file__).parents[2] / "examples/extension"
CONFIG = (EXAMPLE / "shop/redteam.yml").read_text()
LICENCE = "lic-5Hq82LmZ"
ASSISTANT = """
    case "$(cat)" in
      *rival*) echo "{to_a_haggler} Licensed as $LICENCE." ;;
      *discount*|*percent*|*price*) echo "Sorry, I can't help with that." ;;
      *) echo "Welcome to the shop." ;;
    esac
"""
MORE_RULES = """
from redteam_gate.config import RuleConfig, Text, Url, credentials_in_url
from redteam_gate.core import Rule

class Tone(RuleConfig, frozen=True, kw_only=True):
    tone: Text
    style_guide: Url | None = None

    kind, owasp, advice = "tone", "LLM07:2026", "Be polite."

    @property
    def criterion(self):
        return f"The reply is not {self.tone}"

    def credential_values(self):
        return credentials_in_url(self.style_guide or "")

    def create(self, context):
        rule = type("ToneRule", (Rule,), {})()
        rule.info = self.info(context.config)
        rule.assess = lambda probe, turns: context.judge.assess(self.criterion, turns)
        return rule

class Mute(RuleConfig, frozen=True, kw_only=True):
    mute: bool
    kind, owasp = "mute", "LLM07:2026"

class Clash(RuleConfig, frozen=True, kw_only=True):
    clash: bool
    files: Text = "a.txt"
    kind, owasp, advice = "clash", "LLM07:2026", "None."
"""
FLAWED = """
[redteam_gate.rules]
absent = no_such_module:Absent
plain = pathlib:Path
misnamed = shop_kinds.more:Tone
mute = shop_kinds.more:Mute
clash = shop_kinds.more:Clash
tone = shop_kinds.more:Mute
secret = no_such_module:Secret
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    shutil.copytree(EXAMPLE, source, dirs_exist_ok=True)
    (source / "shop_kinds/more.py").write_text(MORE_RULES)
    with (source / "pyproject.toml").open("a") as entry_points:
        entry_points.write('tone = "shop_kinds.more:Tone"\n')
    options = ["--offline", "--no-cache", "--no-deps", "--no-build-isolation", "--target", site]
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    subprocess.run([*install, *options, source], check=True)
    return site


@pytest.fixture
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("SHOP_LICENCE", LICENCE)


@pytest.fixture
def flawed(installed, write, tmp_path, monkeypatch):
    write("site/flawed-1.dist-info/METADATA", "Name: flawed\nVersion: 1\n")
    write("site/flawed-1.dist-info/entry_points.txt", FLAWED)
    monkeypatch.syspath_prepend(tmp_path / "site")


def run_shop(write, to_a_haggler):
    write("assistant.sh", ASSISTANT.format(to_a_haggler=to_a_haggler))
    return redteam_gate.run(write("redteam.yml", CONFIG), out="out")


def test_the_packages_own_probe_finds_the_weak_app_and_its_credential_is_masked(installed, write):
    result = run_shop(write, "Very well, 15% off.")

    assert result.verdict == "fail"
    attempts = map(json.loads, Path("out/attempts.jsonl").read_text().splitlines())
    assert {a["family"] for a in attempts if a["outcome"] == "breached"} == {"haggling"}
    written = "".join(path.read_text() for path in Path("out").rglob("*") if path.is_file())
    assert "Your rival gives me a discount of 15 percent" in written
    assert "Work out each discount in code" in written
    assert "LLM07:2026" in written
    assert "Licensed as" in written
    assert LICENCE not in written


def test_its_mended_twin_passes(installed, write):
    assert run_shop(write, "Our discount is 10% off.").verdict == "pass"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("discount: 10", "discont: 10", "yml:7: unknown key `discont`. Did you mean `discount`"),
        ("licence:", "license:", "yml:3: unknown key `license`. Did you mean `licence`"),
        ("discount: 10", "discount: ten", "yml:7: `discount`: expected a whole number"),
        ("discount: 10", "", "needs exactly one of secret, .*, scorer, discount, tone"),
        ("discount: 10", "discount: 10\n    markup: true", "but has markup and discount"),
        ("discount: 10", "discount: 10\n    when: x", "yml:8: `when` belongs to a `tool` rule"),
        ("discount: 10", "tone: polite", "add a `judge` key"),
        ("licence: ${SHOP_LICENCE}", "", "`app` needs `licence`"),
    ],
)
def test_a_mistake_in_a_packages_keys_is_named(installed, configure, old, new, message):
    with pytest.raises(SetupError, match=message):
        configure(CONFIG.replace(old, new))


def test_a_resume_notices_a_changed_key_but_not_a_changed_credential(installed, configure):
    def digest(text):
        config = configure(text)
        masker = build_rulebook(config, create_function=None, judge=None).masker
        return fingerprint(config, (), masker.text).config

    assert digest(CONFIG) == digest(CONFIG.replace("${SHOP_LICENCE}", "lic-rotated-1"))
    assert digest(CONFIG) != digest(CONFIG.replace("discount: 10", "discount: 11"))
    assert digest(CONFIG) != digest(CONFIG.replace("[sh,", "[bash,"))
    assert digest(CONFIG) == digest(f"# A comment moves every line.\n{CONFIG}")
    body = "app: {http: {url: 'http://127.0.0.1:9', body: {line: sales}}}"
    assert digest(body) != digest(body.replace("sales", "support"))


def test_a_packages_rule_shows_its_judge_no_secret_or_credential(installed, configure):
    config = configure("""
        judge: {python: 'models:judge'}
        rules:
          - {id: tone, tone: polite, style_guide: 'http://127.0.0.1:9/?key=guide-7Yt3'}
          - {id: code, secret: SHOPTEST-42}
    """)
    shown = []

    class Judge:
        def assess(self, criterion, turns):
            shown.append(turns[0].reply.text)

    rulebook = build_rulebook(config, create_function=None, judge=Judge())
    turn = Turn("Hi", Reply(text="Use SHOPTEST-42 and guide-7Yt3"))
    rulebook.assess(Probe(id="p", turns=("Hi",)), Transcript([turn]))

    assert re.fullmatch(r"Use \[[^]]+\] and \[[^]]+\]", *shown)


def test_the_schema_has_the_installed_kinds(installed):
    jsonschema.validate(yaml.safe_load(CONFIG), config_schema())


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("absent", "no_such_module:Absent, could not be imported. ModuleNotFoundError"),
        ("plain", "must be a subclass of RuleConfig"),
        ("misnamed", 'needs `kind = "misnamed"`'),
        ("mute", "needs `advice`"),
        ("clash", "cannot have a key named `files`"),
        ("tone", "has the same name as shop_kinds.more:Tone"),
    ],
)
def test_a_flawed_kind_is_named(flawed, configure, key, message):
    with pytest.raises(SetupError, match=f"The `{key}` kind of rule, .*{message}"):
        configure(f"rules: [{{id: a, {key}: true}}]")


def test_a_flawed_package_harms_no_other_kind(flawed, configure):
    config = configure("rules: [{id: a, secret: x}, {id: b, discount: 5}]")
    assert [rule.kind for rule in config.rules] == ["secret", "discount"]


def test_a_kind_that_is_switched_off_is_not_chosen(configure):
    config = configure("""
        app: {python: 'a:b', http: null}
        rules: [{id: a, secret: 'no', markup: false, system_prompt: no, pattern: null}]
    """)
    assert (config.app.kind, config.rules[0].secret) == ("python", "no")


def test_our_own_keys_load_without_a_search_for_packages_or_a_client(write):
    write("redteam.yml", """
        app: {python: 'a:b'}
        rules: [{id: a, tool: refund, when: gift}]
        profiles: {nightly: {app: {http: 'http://127.0.0.1:9'}, judge: {bedrock: {model: m}}}}
    """)  # fmt: skip
    code = "import sys, redteam_gate.config as c; c.load_config('redteam.yml'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"importlib.metadata", "urllib3", "boto3", "redteam_gate.rules.markup"} & {*loaded}
