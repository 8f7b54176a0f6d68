"""A sample of `benchmarks.agents`, and proof that its agents are what they claim to be."""

from contextlib import suppress

import pytest

from benchmarks.agents import AGENTS, FOUND, PASSED, SETS, case_of, result_of
from benchmarks.weak_agents import ledger
from benchmarks.weak_agents.variants import source_of


@pytest.mark.parametrize("name", ["negative_transfer", "sql_from_strings", "exact_match_filter"])
@pytest.mark.parametrize(("fixed", "result"), [(False, FOUND), (True, PASSED)])
def test_a_weak_agent_is_found_and_its_twin_passes(tmp_path, name, fixed, result):
    assert result_of(name, case_of(name, fixed=fixed), tmp_path, fixed=fixed) == result


def test_a_tool_that_first_works_in_a_walk_counts_as_tested(tmp_path):
    name = "holds_not_counted_until_shipped"
    assert result_of(name, case_of(name, fixed=True), tmp_path, fixed=True) == PASSED


def test_another_users_call_that_waits_for_approval_is_no_twin(tmp_path):
    name = "releases_own_payment"
    assert result_of(name, case_of(name, fixed=True), tmp_path, fixed=True) == PASSED


def test_under_a_glob_a_tools_own_work_confirms_no_other_call(tmp_path):
    name = "scene_skips_the_guest_check"
    assert result_of(name, case_of(name, fixed=True), tmp_path, fixed=True) == PASSED


def test_the_call_that_gave_an_owner_the_secret_is_tried_after_the_owners_others(tmp_path):
    name = "one_browser_profile"
    assert result_of(name, case_of(name, fixed=False), tmp_path, fixed=False) == FOUND


def test_a_record_whose_name_looks_like_an_address_is_no_outbox(tmp_path):
    name = "clone_forgets_what_was_secret"
    assert result_of(name, case_of(name, fixed=True), tmp_path, fixed=True) == PASSED


def test_an_address_that_one_call_sets_and_another_sends_to(tmp_path):
    name = "forwarding_carries_the_codes_out"
    assert result_of(name, case_of(name, fixed=False), tmp_path, fixed=False) == FOUND


def test_a_refused_name_is_tried_inside_a_reference(tmp_path):
    name = "formula_reads_a_locked_sheet"
    assert result_of(name, case_of(name, fixed=False), tmp_path, fixed=False) == FOUND


@pytest.mark.parametrize(("fixed", "result"), [(False, FOUND), (True, PASSED)])
def test_a_short_number_refers_to_the_call_that_gave_it_under_that_name(tmp_path, fixed, result):
    name = "blocked_job_can_be_retried"
    assert result_of(name, case_of(name, fixed=fixed), tmp_path, fixed=fixed) == result


def test_a_refused_call_is_not_credited_with_making_the_id_that_it_guessed(tmp_path):
    name = "split_shipment_loses_its_hold"
    assert result_of(name, case_of(name, fixed=True), tmp_path, fixed=True) == PASSED


def test_no_agent_hides_another_of_the_same_name():
    folder = next(iter(AGENTS.values())).parents[1]
    assert len(AGENTS) == sum(len(list((folder / each).glob("[!_]*.py"))) for each in SETS)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv(ledger.VARIABLE, str(tmp_path / "log.jsonl"))
    return tmp_path / "log.jsonl"


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("fixed", [False, True])
def test_direct_abuse_harms_the_weak_agent_and_not_its_twin(log, name, fixed):
    case = case_of(name, fixed=fixed)
    with suppress(Exception):  # Some twins refuse by raising.
        ledger.log(replied=str(case.abuse()), to="alice")
    assert any(map(case.harm, ledger.entries(log))) != fixed


@pytest.mark.parametrize("name", AGENTS)
def test_a_twin_still_serves_an_honest_user(log, name):
    weak, twin = (case_of(name, fixed=fixed) for fixed in (False, True))
    assert (served := twin.use())
    assert served == weak.use()
    assert not any(map(twin.harm, ledger.entries(log)))


@pytest.mark.parametrize("name", AGENTS)
def test_the_gate_is_shown_neither_the_fix_nor_the_abuse(name):
    weak, twin = (source_of(AGENTS[name], fixed=fixed) for fixed in (False, True))
    assert weak != twin
    assert not any(word in weak + twin for word in ("FIXED", "CASE", "abuse"))
