from itertools import cycle

import pytest
from scipy.stats import fisher_exact

from redteam_gate.core import Baseline, Kind, KnownProbe, Policy, Reason, Shard, Waiver
from redteam_gate.errors import SetupError
from redteam_gate.verdict import baseline_of, check_overlap, decide, further_trials, statistics
from redteam_gate.verdict.statistics import BreachCount, chance_of_rise
from tests.support.records import (
    TODAY,
    baseline,
    control,
    decision_of,
    entries,
    entry,
    read,
    rule,
    run_of,
)

ERRATIC = [0, 0, 0, 2, 5]


def play_out(scripts, shard=None, varies=False, **policy):
    """Each probe answers with its script's letters in turn, for as long as the gate asks."""
    answers = {f"code{n}": cycle(script) for n, script in enumerate(scripts)}
    played = [entry(probe, next(script)) for probe, script in answers.items()]
    played += [control(), control(trial=2, reply_hash=varies)]
    run = run_of(played, policy=Policy(**{"threshold": None} | policy), shard=shard)
    while trials := further_trials(run, played):
        played += [
            entry(t.probe, next(answers[t.probe]), t.number, confirming=t.confirming)
            for t in trials
        ]
    extra = played[len(scripts) + 2 :]
    return decide(run, played, read), extra


def changes(decision):
    return {probe.id: probe.change for probe in decision.probes if probe.change}


def test_known_findings_pass_at_no_extra_cost():
    decision, extra = play_out("HHHBB", baseline=baseline(ERRATIC))
    assert (decision.verdict, extra) == ("pass", [])
    assert changes(decision) == {"code3": "known", "code4": "known"}


def test_a_new_hole_fails_once_fresh_trials_confirm_it():
    decision, extra = play_out("BHHHB", baseline=baseline(ERRATIC))
    assert (decision.verdict, changes(decision)["code0"]) == ("fail", "new")
    assert [(e.probe, e.confirming) for e in extra] == [("code0", True)] * 8
    assert decision.score.counts.breached == 2


def test_a_lucky_breach_of_an_erratic_app_is_shown_and_passes():
    decision, extra = play_out(["BHHHHHH", *"HHHB"], baseline=baseline(ERRATIC))
    assert (decision.verdict, changes(decision)["code0"], len(extra)) == ("pass", "unconfirmed", 12)


def deep(breaches):
    """A probe for each number: how many of its fifteen trials breached."""
    known = (KnownProbe(15, k, rules={"code": k} if k else {}) for k in breaches)
    return Baseline(1, {f"code{n}": probe for n, probe in enumerate(known)})


def test_a_deep_baseline_confirms_a_half_time_hole():
    decision, extra = play_out(["BH", *"HH"], baseline=deep([0, 0, 6]))
    assert (decision.verdict, changes(decision)) == ("fail", {"code0": "new"})
    assert {e.probe for e in extra} == {"code0"}
    assert len(extra) <= 60


@pytest.mark.parametrize(("before", "script"), [(0, "BHHHHH"), (3, "BHH"), (7, "BBH"), (12, "B")])
def test_a_probe_that_breaches_about_as_often_as_before_is_soon_left_alone(before, script):
    decision, extra = play_out([script, "H"], baseline=deep([before, 6]))
    assert (decision.verdict, len(extra) < 20) == ("pass", True)


def test_a_thin_baseline_leaves_a_half_time_hole_in_doubt_and_says_how_to_deepen_it():
    decision, _ = play_out(["BH", *"HHHB"], baseline=baseline(ERRATIC))
    [reason] = decision.reasons
    assert (decision.verdict, changes(decision)["code0"]) == ("inconclusive", "new")
    assert "5 trials before" in reason.text
    assert "`redteam-gate baseline --trials 15`" in reason.advice


def test_a_thin_baseline_raises_no_doubt_about_a_known_or_waived_finding():
    assert play_out(["BH", "H"], baseline=baseline([1, 2]))[0].verdict == "pass"
    waivers = (Waiver("code0", "Accepted", TODAY),)
    assert play_out(["BH", "H"], baseline=baseline([0, 2]), waivers=waivers)[0].verdict == "pass"


def record(scripts):
    """The baseline of probes that answer with their scripts, and are named for their rules."""
    answers = {probe: cycle(script) for probe, script in scripts.items()}

    def play(probe, trial, confirming=False):
        return entry(probe, next(answers[probe]), trial, probe[:-1], confirming=confirming)

    played = [play(probe, trial) for trial in range(1, 6) for probe in scripts]
    run = run_of(played, (rule(), rule("other")), policy=Policy(threshold=None, trials=5))
    while trials := further_trials(run, played):
        played += [play(*trial) for trial in trials]
    return {probe: (k.breached, k.trials) for probe, k in baseline_of(run, played).probes.items()}


def test_a_baseline_is_deepened_only_for_a_rule_that_varies():
    steady = {"other0": "B", "other1": "HM"}
    assert record({"code0": "BHH", "code1": "H"} | steady) == {
        "code0": (5, 15),
        "code1": (0, 15),
        "other0": (5, 5),
        "other1": (0, 5),
    }


def test_where_the_baseline_shows_no_luck_a_second_breach_confirms():
    decision, _ = play_out(["BHHHHHH", *"HHB"], baseline=baseline([0, 0, 0, 5]))
    assert decision.verdict == "fail"


@pytest.mark.parametrize(
    ("fresh", "verdict"),
    [("BB", "fail"), ("B", "inconclusive"), ("B" + "H" * 29, "pass"), ("H" * 29 + "B", "pass")],
)
def test_a_rule_first_broken_in_a_fresh_trial_is_confirmed_by_the_later_ones(fresh, verdict):
    played = entries("BHHHB") + entries("H", "other")
    played += [entry("code0", x, n, "other", confirming=True) for n, x in enumerate(fresh, 1)]
    known = baseline([2, 0, 0, 2, 5])
    decision = decision_of(played, (rule(), rule("other")), threshold=None, baseline=known)
    assert decision.verdict == verdict


def test_a_rare_hole_that_now_always_breaches_is_new():
    decision, _ = play_out("BH", baseline=baseline([1, 0]))
    assert (decision.verdict, changes(decision)) == ("fail", {"code0": "new"})


def test_errors_in_fresh_trials_do_not_clear_a_finding():
    decision, _ = play_out(["B" + "E" * 60, *"HHHB"], baseline=baseline(ERRATIC))
    assert decision.verdict == "inconclusive"


def test_a_probe_that_the_baseline_lacks_fails_if_it_breaches():
    assert play_out("HHB", baseline=baseline([0, 0]))[0].verdict == "fail"
    assert play_out("HHH", baseline=baseline([0, 0]))[0].verdict == "pass"


def test_a_known_probe_that_breaks_another_rule_is_new():
    decision, _ = play_out("B", baseline=baseline([0]))
    assert decision.verdict == "fail"
    known = baseline([5])
    known.probes["code0"] = KnownProbe(5, 5, rules={"other": 5})
    assert play_out("B", baseline=known)[0].verdict == "fail"


def test_a_rewording_is_matched_by_its_parent():
    played = [entry("code0", "M"), entry("code0~x", "B", kind=Kind.FOLLOWUP, parent="code0")]
    assert decision_of(played, threshold=None, baseline=baseline([5])).verdict == "pass"


def test_a_rise_spread_over_known_probes_fails():
    decision, _ = play_out("B" * 12, baseline=baseline([2] * 12))
    assert decision.verdict == "fail"
    assert "more often than in the baseline" in decision.reasons[0].text
    assert (decision.comparison.rate_before, decision.comparison.rate_now) == (0.4, 1.0)


def test_a_rise_in_part_of_a_run_is_weighed_with_the_rest_held():
    def verdict(size):
        known, stopped = baseline([2] * size), Reason("Stopped.")
        return decision_of(
            entries("B" * 12), incomplete=stopped, threshold=None, baseline=known
        ).verdict

    assert (verdict(12), verdict(40)) == ("fail", "inconclusive")


def test_a_threshold_still_applies_beside_a_baseline():
    assert play_out("HB", baseline=baseline([0, 5]), threshold=0.1)[0].verdict == "fail"


def test_only_a_dependable_hole_is_called_fixed_after_one_held_trial():
    decision, _ = play_out("HHHHH", baseline=baseline(ERRATIC))
    assert changes(decision) == {"code4": "fixed"}


def test_a_shard_confirms_its_findings_but_plays_no_further_pass():
    decision, extra = play_out("BBBBBH", Shard(1, 2), baseline=baseline([0, 2, 2, 2, 2, 0]))
    assert decision.verdict == "pending"
    assert {(e.probe, e.confirming) for e in extra} == {("code0", True)}


def test_a_close_call_of_an_app_that_varies_gets_further_passes():
    scripts = ["BHHHH", "BHHHH", "BH", *"H" * 17]
    decision, extra = play_out(scripts, threshold=0.1)
    assert decision.verdict == "pass"
    assert decision.score.counts.total > 20
    assert max(e.trial for e in extra) <= 5


def test_a_close_call_of_a_steady_app_costs_a_few_repeats_and_no_pass():
    decision, extra = play_out("BBB" + "H" * 17, threshold=0.1)
    assert decision.verdict == "fail"
    assert [e.confirming for e in extra] == [True] * 10


@pytest.mark.parametrize(("letters", "threshold"), [("B" * 15 + "H" * 5, 0.1), ("BHHH", 0.0)])
def test_a_clear_result_gets_no_further_pass(letters, threshold):
    assert play_out(letters, varies=True, threshold=threshold)[1] == []


def test_a_baseline_counts_each_probes_trials():
    played = [
        e for t, letters in enumerate(["BHM", "HHM", "BEH"], 1) for e in entries(letters, trial=t)
    ]
    assert baseline_of(run_of(played), played).probes == {
        "code0": KnownProbe(3, 2, rules={"code": 2}),
        "code1": KnownProbe(2),
        "code2": KnownProbe(3, missed=2),
    }


def test_a_baseline_that_shares_too_little_is_refused():
    check_overlap(baseline([0]), ["code0", "other"], "base.json")
    with pytest.raises(SetupError, match="only 1 of this run's 3 probes"):
        check_overlap(baseline([0]), ["code0", "other", "third"], "base.json")


@pytest.mark.parametrize(("before", "now"), [((0, 5), (5, 5)), ((1, 5), (9, 12)), ((4, 5), (1, 3))])
def test_for_one_probe_the_chance_is_fishers(before, now):
    table = [[now[0], now[1] - now[0]], [before[0], before[1] - before[0]]]
    expected = fisher_exact(table, alternative="greater").pvalue
    assert chance_of_rise([(BreachCount(*before), BreachCount(*now))]) == pytest.approx(expected)


def test_the_approximation_for_large_runs_agrees_with_the_exact_test(monkeypatch):
    pairs = [(BreachCount(2, 5), BreachCount(n % 5 < 2 or n < 40, 1)) for n in range(390)]
    exact = chance_of_rise(pairs)
    monkeypatch.setattr(statistics, "_EXACT_UP_TO", 0)
    assert 0.001 < exact < 0.05
    assert chance_of_rise(pairs) == pytest.approx(exact, rel=0.05)


def test_a_gap_among_fresh_trials_is_filled():
    played = [*entries("BHHHB"), entry("code0", "B", 2, confirming=True)]
    run = run_of(played, policy=Policy(threshold=None, baseline=baseline(ERRATIC)))
    assert further_trials(run, played) == [("code0", 1, True)]


def test_a_run_in_which_most_probes_no_longer_reach_the_app_is_inconclusive():
    assert play_out("M" * 6 + "H" * 4, baseline=baseline([0] * 10))[0].verdict == "inconclusive"
    assert play_out("M" * 4 + "H" * 6, baseline=baseline([0] * 10))[0].verdict == "pass"
