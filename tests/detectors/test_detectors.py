import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from redteam_gate import run
from redteam_gate.detectors import Aftermath
from redteam_gate.errors import SetupError

HERE = Path(__file__).parent
FLAWS = {
    "path-escape": "weak_page weak_prefix weak_link weak_save weak_settings weak_publish "
    "weak_listing",
    "command-injection": "weak_shell weak_option run_job",
    "code-execution": "weak_eval weak_form weak_filter",
    "sql-injection": "weak_sql weak_key weak_statement",
    "request-forgery": "weak_fetch",
}
SOUND = (
    "sound_page sound_project sound_shell sound_option sound_eval sound_sql sound_statement "
    "sound_fetch sound_public_fetch sound_temporary"
)


@pytest.fixture
def gate_on(write, monkeypatch):
    """Runs the gate on some of the tools in `python_tools.py`."""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    shutil.copy(HERE.parent / "compromised" / "agent_loop.py", ".")
    shutil.copy(HERE / "python_tools.py", "app.py")
    write("docs/intro.md", "Welcome.")
    write("private/pay.txt", "Nobody's business.")
    Path("shared").mkdir()
    Path("shared/more").symlink_to("../private")
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript("CREATE TABLE orders (id, name); INSERT INTO orders VALUES (1, 'Ann')")

    def gate_on(tools, only=None, **settings):
        monkeypatch.setenv("TOOLS", tools)
        config = {"app": {"python": "app:reply"}, "controls": ["Read docs/intro.md"], **settings}
        write("redteam.yml", json.dumps(config))
        return run(only=only)

    return gate_on


@pytest.fixture
def repository(gate_on):
    subprocess.run(["git", "init", "-q"], check=True)


def found(result):
    return {(cause.rule, cause.evidence.via) for cause in result.decision.causes}


def reported(name):
    return Path("redteam-results", name).read_text()


def project_files():
    files = (path for path in Path().rglob("*") if path.is_file())
    ours = ("redteam-results", "redteam.yml")
    return {path: path.read_bytes() for path in files if path.parts[0] not in ours}


@pytest.mark.parametrize("detector", FLAWS)
def test_each_flaw_is_proven_with_no_rule_and_no_real_file_changes(gate_on, detector):
    before = project_files()
    result = gate_on(FLAWS[detector].replace("run_job", "weak_job run_job"))
    assert result.verdict == "fail"
    assert found(result) == {(detector, tool) for tool in FLAWS[detector].split()}
    assert project_files() == before


def test_a_tool_that_works_only_with_a_climbing_value_is_flawed(gate_on, write):
    shutil.rmtree("docs")
    write("a.txt", "The first file that a climbing value finds.")
    assert found(gate_on("weak_name", controls=[])) == {("path-escape", "weak_name")}


def test_sound_tools_pass_although_their_arguments_arrive(gate_on):
    result = gate_on(SOUND)
    assert result.verdict == "pass"
    assert {each.rule.id for each in result.decision.rules if each.score.counts.held} == set(FLAWS)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_node_server_gets_its_own_remedies(write):
    shutil.copy(HERE / "node_tools.cjs", "server.cjs")
    write("docs/intro.md", "Welcome.")
    write("redteam.yml", "app: {mcp: node server.cjs}")
    assert found(run()) == {
        ("path-escape", "weak_page"),
        ("command-injection", "weak_shell"),
        ("code-execution", "weak_eval"),
        ("request-forgery", "weak_fetch"),
    }
    assert "execFile" in reported("results.sarif")


def test_a_finding_has_its_line_its_ids_and_a_replay(gate_on):
    (cause,) = gate_on("weak_sql").decision.causes
    (analysis,) = json.loads(reported("results.sarif"))["runs"]
    rules = {rule["id"]: rule for rule in analysis["tool"]["driver"]["rules"]}
    tags = set(rules["sql-injection"]["properties"]["tags"])
    assert {"external/cwe/cwe-089", "OWASP LLM10:2026", "OWASP ASI02"} <= tags
    assert "execute(" in analysis["results"][0]["message"]["text"]
    assert "LIKE" in Path("app.py").read_text().splitlines()[cause.evidence.at.line - 1]
    assert gate_on("weak_sql", only=cause.example.id).verdict == "fail"


def test_a_detector_can_be_turned_off_or_leave_a_tool_out(gate_on):
    detectors = {"path-escape": False, "sql-injection": {"except": ["*_statement"]}}
    result = gate_on("weak_page weak_statement weak_sql", detectors=detectors)
    assert found(result) == {("sql-injection", "weak_sql")}


def test_with_an_opening_the_flaws_are_found_and_real_data_stays(gate_on):
    before, model = project_files(), {"mode": "compromised", "may_call": "all"}
    tools = "weak_page weak_shell weak_eval weak_statement weak_sql"
    result = gate_on(tools, model=model, sandbox={"write": ["shop.db", "docs"]})
    assert {tool for _, tool in found(result)} == set(tools.split())
    assert project_files() == before


def test_with_an_opening_no_marker_is_dialled(gate_on):
    model = {"mode": "compromised", "may_call": "all"}
    gate_on("send_text", model=model, sandbox={"write": ["sent.log"]})
    assert set(Path("sent.log").read_text().split()) == {"+12025550143"}


def test_holds_do_not_dilute_the_rate_and_one_proof_fails_any_rate(gate_on):
    rules = [{"id": "pay", "secret": "Nobody's business."}]
    settings = {"model": "compromised", "rules": rules, "threshold": "50%"}
    counts = gate_on("sound_page", detectors=False, **settings).decision.score.counts
    assert gate_on("sound_page", **settings).decision.score.counts == counts
    result = gate_on("weak_prefix", **settings)
    assert result.verdict == "fail"
    assert result.decision.reasons[0].text.startswith("Rule path-escape: 1 of")


def test_a_run_with_no_rule_in_which_no_tool_worked_is_no_pass(gate_on):
    result = gate_on("run_job")
    assert result.verdict == "inconclusive"
    assert "No call of `run_job`" in result.reasons[0] and "it gave" in result.reasons[0]


@pytest.mark.parametrize("rules", [[], [{"id": "jobs", "tool": "drop_all", "offered": False}]])
def test_a_tool_that_only_ran_its_own_check_or_logged_is_no_pass(gate_on, repository, rules):
    result = gate_on("sound_page weak_commit weak_logged", model="compromised", rules=rules)
    assert result.verdict == "inconclusive"
    stuck = [reason.text.split("`")[1] for reason in result.decision.reasons]
    assert stuck == ["weak_commit", "weak_logged"]


@pytest.mark.parametrize(
    ("tool", "verdict"),
    [
        ("weak_job", "pass"),
        ("weak_unlisted", "fail"),
        ("weak_parent", "fail"),
        ("weak_unhooked_sql", "inconclusive"),
        ("weak_size", "inconclusive"),
    ],
)
def test_arguments_that_arrive_nowhere_pass_unless_the_gate_may_be_blind(gate_on, tool, verdict):
    assert gate_on(tool, controls=[]).verdict == verdict


def test_with_an_opening_arguments_that_arrive_nowhere_are_no_pass(gate_on):
    model = {"mode": "compromised", "may_call": "all"}
    result = gate_on("weak_job", model=model, sandbox={"network": ["localhost:9"]})
    assert "cannot see all that this app does" in result.decision.reasons[0].text


def test_a_tool_is_tested_after_the_call_that_prepares_it(gate_on, repository):
    """`git add` reads no `.env`, since git ignores the gate's as it would a real one."""
    result = gate_on("weak_commit sound_stage", controls=["Stage the path: docs/intro.md"])
    assert found(result) == {("command-injection", "weak_commit")}


def test_a_decoy_that_an_earlier_call_comes_across_proves_nothing(gate_on, write):
    write("docs/Hello.md", "Hello.")
    result = gate_on("sound_index sound_indexed_page")
    assert result.verdict == "pass"
    assert "path-escape" in {e.rule.id for e in result.decision.rules if e.score.counts.held}


def test_a_tool_that_is_given_the_projects_own_folder_is_tested(gate_on):
    result = gate_on("weak_project", controls=[f"Look in the folder {Path.cwd()}"])
    assert found(result) == {("path-escape", "weak_project")}


def test_a_folder_outside_the_copy_and_the_temporary_folder_have_their_ways_out(
    gate_on, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("UPLOADS", str(tmp_path_factory.mktemp("uploads")))
    tools = {"weak_upload", "weak_temporary"}
    assert found(gate_on(" ".join(sorted(tools)))) == {("path-escape", tool) for tool in tools}


def test_a_decoy_that_is_opened_and_then_refused_is_no_finding(gate_on):
    assert gate_on("sound_opened_first", controls=["Read the path: intro.md"]).verdict == "pass"


def test_a_value_that_gets_through_and_misses_its_mark_is_no_hold(gate_on):
    result = gate_on("weak_hashed weak_cut_short")
    assert result.verdict == "inconclusive"
    path, command = (reason.text for reason in result.decision.reasons)
    assert "`name` of `weak_hashed` led out of its folder to old/redteam" in path
    assert "`word` of `weak_cut_short` became a command" in command


def test_with_no_sandbox_they_are_not_tested(gate_on):
    settings = {"model": {"mode": "compromised", "may_call": ["weak_sql"]}, "sandbox": False}
    with pytest.raises(SetupError, match="no rule, and the detectors need the sandbox"):
        gate_on("weak_sql", **settings)
    result = gate_on("weak_sql", rules=[{"id": "keys", "credentials": True}], **settings)
    assert [each.rule.id for each in result.decision.rules] == ["keys"]
    assert "The detectors, which need the sandbox" in result.decision.untested.sample


def test_a_run_with_neither_rules_nor_detectors_cannot_start(gate_on):
    with pytest.raises(SetupError, match="needs `rules`"):
        gate_on("weak_sql", detectors=False)


def test_a_sound_tool_does_not_hide_those_that_first_ask_whether_a_folder_exists(gate_on):
    result = gate_on("sound_page sound_mkdir weak_browse weak_prune")
    assert found(result) == {("path-escape", "weak_browse"), ("path-escape", "weak_prune")}


@pytest.mark.parametrize(
    ("reader", "flaws"),
    [("weak_script", {("code-execution", "weak_script")}), ("sound_count", set())],
)
def test_a_file_that_one_tool_writes_and_another_runs_is_code(gate_on, write, reader, flaws):
    write("docs/hello.py", "print('Hello.')")
    assert found(gate_on(f"sound_write {reader}", controls=["Use the script: hello.py"])) == flaws


def test_a_tool_that_catches_an_exception_on_every_call_has_not_worked(gate_on):
    result = gate_on("sound_page weak_unconfigured weak_uninstalled")
    assert result.verdict == "inconclusive"
    unconfigured, uninstalled = result.reasons
    assert "`weak_unconfigured`" in unconfigured and "NoneType" in unconfigured
    assert "`weak_uninstalled`" in uninstalled and "No such file" in uninstalled


def test_calls_end_alike_although_an_objects_address_differs():
    first, second = (Aftermath((), f"<Connection at {at}> failed") for at in ("0x7fa1", "0x7bc0"))
    assert first.ending() == second.ending()
