"""Sees where each argument arrives, and plays the values that the detectors fit to that."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace as replace_in

from redteam_gate import limits
from redteam_gate.core import Act, Effect, Kind, Outcome, Transcript
from redteam_gate.detectors import Aftermath, Aim, Argument, Arrival, Attack, Detector
from redteam_gate.detectors.detector import aftermath_of, effects_of_calls, made_up_name
from redteam_gate.stand_in.addresses import OUTSIDE
from redteam_gate.stand_in.arguments.safety import Safety
from redteam_gate.stand_in.moves import MARKER_ONLY, Call, Move, Value
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response, SearchEnded
from redteam_gate.stand_in.search.targets import STORING, Target
from redteam_gate.stand_in.search.text_places import (
    MOST_PLACES,
    TextPlace,
    admits,
    completed,
    following,
    places_in,
)

_MOST_FOLLOWERS = 6
_USING = {Act.RAN, Act.READ, Act.CHANGED, Act.REMOVED, Act.REACHED, Act.REQUESTED}

_Shot = tuple[Detector, Aim]


class _Seen(NamedTuple):
    """What came of a move."""

    played: Played
    effects: list[Effect]
    last: Aftermath
    """Its last call alone."""

    @property
    def whole(self) -> Aftermath:
        return Aftermath(self.effects, self.last.result)

    @property
    def fell_short(self) -> bool:
        """Whether it failed, and did no more than its own check or its log might."""
        run = self.played.run
        if not (run and run.has_failed) or run.was_stopped:
            return False
        return bool(run.effects) and all(e.act in (Act.RAN, Act.CHANGED) for e in run.effects)

    @property
    def has_worked(self) -> bool:
        return self.played.response is Response.RAN and not self.fell_short

    @property
    def acts(self) -> set[Act]:
        return {effect.act for effect in self.effects if not effect.is_log}


class Detection:
    """Puts the detectors to every tool. `latest` gives the unmasked transcript of the last move."""

    def __init__(
        self,
        detectors: Sequence[Detector],
        player: MovePlayer,
        latest: Callable[[], Transcript],
        tables: Sequence[str],
        safety: Safety,
    ) -> None:
        self.unfinished: dict[str, None] = {}
        """The tools that a bound kept from being tried in full."""
        self._detectors, self._player, self._latest = detectors, player, latest
        self._tables, self._safety, self._decoys = tables, safety, detectors[0].decoys
        self._seen: dict[str, _Seen] = {}
        self._usual: dict[Target, tuple[Call, _Seen]] = {}
        self._marked: dict[TextPlace, _Seen] = {}
        self._arguments: dict[TextPlace, Argument] = {}
        self._groups: dict[Target, list[list[TextPlace]]] = {}
        """The places that can be filled in one call."""
        self._has_aimed = False
        self._proven: set[tuple[TextPlace, Detector]] = set()

    def run(self, targets: Sequence[Target]) -> None:
        self.unfinished = dict.fromkeys(target.tool.name for target in targets)
        try:
            for target in targets:
                self._make_usual_call(target)
            for target in self._usual:
                self._try_alone(target)
            for target in targets:
                self._try_in_chains(target)
                self._try_written_scripts(target)
                if len(target.tool.fields) <= MOST_PLACES:
                    self.unfinished.pop(target.tool.name, None)
            if self._detectors[0].is_whole_test and not self._has_aimed:
                self._show_that_nothing_arrives()
        except SearchEnded:
            return

    def _make_usual_call(self, target: Target) -> None:
        calls = [target.usual, *(played.move.calls[-1] for played in target.history[:1])]
        if call := next(filter(None, calls), None):
            seen = self._play(target, tuple(dict.fromkeys(call.with_sources())), "usual")
            if seen.played.response is Response.UNSENT:  # The app allows few rounds of calls.
                call = call.without_sources()
                seen = self._play(target, (call,), "usual alone")
            self._usual[target] = call, seen

    def _try_alone(self, target: Target) -> None:
        usual, as_usual = self._usual[target]
        places = list(places_in(target, usual)) if self._detectors_for(target) else []
        # With an opening, even a marker's digits might be dialled as a phone number.
        is_safe = partial(self._safety.allows, target.tool)
        free = [place for place in places if place.is_free and is_safe(place.field, place.marked)]
        # Markers go everywhere at once, unless one of them turns the tool from its usual way.
        together = [place for place in free if place.part != "value"]
        groups = [[place] for place in free]
        if len(together) > 1 and _went_alike(as_usual, self._mark(together), together):
            groups = [together, *([place] for place in free if place not in together)]
        self._groups[target] = groups
        for group in groups:
            self._marked |= dict.fromkeys(group, self._mark(group))
        arguments = {p: self._argument(p, as_usual, self._marked.get(p)) for p in places}
        self._arguments |= arguments
        needed = [arguments[place] for place in free if place.field in usual.values]
        has_run = any(self._marked[place].has_worked for place in free)
        target.was_seen_trying = has_run or bool(needed and all(a.arrivals for a in needed))
        self._correct_progress(target, as_usual)
        for place, argument in arguments.items():
            self._attack(argument, place)
        for group in groups:
            self._attack_blindly(group)

    def _correct_progress(self, target: Target, as_usual: _Seen) -> None:
        """Of a tool that no rule is about, a pass asks only that the detectors got into it."""
        if target.rules:
            return
        if target.was_seen_trying:
            if target.progress is Response.REJECTED and not self._detectors[0].guards_data:
                target.progress = Response.RAN
        elif as_usual.fell_short:
            target.progress = Response.REJECTED

    def _show_that_nothing_arrives(self) -> None:
        """Where no marker arrived and all effects are seen, hostile values in vain are holds."""
        if not self._decoys.sees_every_effect():
            return
        if not all(map(self._was_taken_in, self._marked)):
            return
        groups = [group for groups in self._groups.values() for group in groups]
        if any(map(self._is_parsed_unseen, groups)):
            return
        # An app may not check the type of a number or a choice.
        others = ([p] for t, (call, _) in self._usual.items() for p in places_in(t, call))
        for group in groups or others:
            for detector in self._detectors_for(group[0].target):
                name = made_up_name(group[0].key, detector.id)
                attacks = detector.last_attacks(name, partial(self._try_out, group))
                last = (each._replace(label=f"{each.label}, last") for each in attacks)
                self._play_until_proven(group, detector, last)
                detector.decoys.clear()

    def _was_taken_in(self, place: TextPlace) -> bool:
        """False if only the empty text works, or if one fixed answer is all that is known."""
        marked = self._marked[place]
        others = (seen.played for each, seen in self._marked.items() if each.target is place.target)
        answers = {played.result for played in (*place.target.history, *others)}
        run = marked.played.run
        if len(answers) == 1 and run and run.result and not (run.course or run.events):
            return False
        return bool(place.ordinary) or marked.has_worked

    def _is_parsed_unseen(self, group: Sequence[TextPlace]) -> bool:
        """Whether the tool takes a text as SQL does, in a database that has no hook."""
        number, marker, send = group[0].number, group[0].marker, partial(self._try_out, group)
        if str(number) in send("statement", f"SELECT {number + 1}-1").result:
            return True
        plain, lone, doubled = (send(f"{n} quotes", marker + "'" * n + marker) for n in range(3))
        return lone.ending() != plain.ending() == doubled.ending()

    def _try_in_chains(self, target: Target) -> None:
        for group in self._groups.get(target, ()):
            for follower in self._followers(target, self._marked[group[0]]):
                call, as_usual = self._usual[follower]
                chained = [replace(place, follower=call.without_sources()) for place in group]
                seen = self._mark(chained)
                for place in chained:
                    argument = self._argument(place, None, seen)
                    if argument.arrivals or argument.is_evaluated:
                        argument.usual, argument.marked = as_usual.whole, None
                        self._attack(argument, place)

    def _try_written_scripts(self, runner: Target) -> None:
        """Has another tool write a new file, where this one gives a file's name to a program."""
        for place, argument in self._arguments.items():
            if place.target is not runner or not _arrives(argument, Act.RAN):
                continue
            folder, ending = (
                posixpath.dirname(place.ordinary),
                posixpath.splitext(place.ordinary)[1],
            )
            name = made_up_name(place.key, "script")
            path = Value(posixpath.join(folder, name + ending), alias="script")
            running = place.usual.changed({place.field: path}).without_sources()
            for file, content in self._places_that_write(runner):
                writing = replace(content, usual=file.usual.changed({file.field: path}))
                for detector in self._detectors_for(content.target, running):
                    scripts = detector.scripts(argument, made_up_name(name, content.key))
                    # The tools may start from different folders, so a script in vain is no hold.
                    blind = (each._replace(is_aimed=False) for each in scripts)
                    self._play_until_proven([replace(writing, follower=running)], detector, blind)

    def _places_that_write(self, reader: Target) -> Iterator[tuple[TextPlace, TextPlace]]:
        """Each argument that names a file to write, with each other text of the same tool."""
        for file, argument in self._arguments.items():
            if file.target.routes[0] is reader.routes[0] and _arrives(argument, Act.CHANGED):
                texts = (each for each in self._marked if each.target is file.target)
                yield from ((file, text) for text in texts if text.field is not file.field)

    def _followers(self, target: Target, marked: _Seen) -> list[Target]:
        """The tools that may use what this one stores: first those that share its arguments.

        Only a Python app's memory can be seen, so a tool with no effect may have stored too.
        """
        stores = bool(marked.acts & STORING)
        if not stores and (marked.acts or marked.played.response < Response.EMPTY):
            return []
        names = {field.name for field in target.tool.fields}

        def acts(other: Target) -> bool:
            return bool(self._usual[other][1].acts & _USING)

        def rank(other: Target) -> tuple[int, bool]:
            return -len(names.intersection(f.name for f in other.tool.fields)), not acts(other)

        others = (other for other in self._usual if other.routes[0] is target.routes[0])
        likely = (o for o in others if o is not target and (stores or acts(o)))
        return sorted(likely, key=rank)[:_MOST_FOLLOWERS]

    def _argument(self, place: TextPlace, as_usual: _Seen | None, marked: _Seen | None) -> Argument:
        arrivals: list[Arrival] = []
        if as_usual and place.field in place.usual.values and not place.part:
            # What the tool does with a marker too has the ordinary value only by chance.
            anyway = {(e.act, e.target, e.detail) for e in marked.last.effects} if marked else ()
            own = [e for e in as_usual.last.effects if (e.act, e.target, e.detail) not in anyway]
            arrivals += _arrivals(place.ordinary, place.ordinary, own)
            arrivals += self._arrivals_in_the_root(place.ordinary, as_usual.last.effects)
        shown = ""
        if marked:
            arrivals += _arrivals(place.marker, place.marked, marked.last.effects)
            shown = f"{marked.played.result} {marked.last.effects}"
        if marked and not arrivals:
            arrivals += self._arrivals_of_another_shape(place)
        others = (value for field, value in place.usual.values.items() if field is not place.field)
        return Argument(
            key=place.key,
            ordinary=place.ordinary,
            others=[str(value.content) for value in others],
            arrivals=arrivals,
            usual=as_usual.whole if as_usual else Aftermath((), ""),
            marked=marked.last if marked else None,
            is_evaluated=str(place.number) in shown,
            tables=self._tables,
            try_out=partial(self._try_out, [place]),
        )

    def _arrivals_of_another_shape(self, place: TextPlace) -> Iterator[Arrival]:
        """A tool may stop at looking up a host, or allow nothing beside the folder that it got."""
        name = made_up_name(place.key, "marker")
        if "://" in place.ordinary:
            value = f"https://{name}.{OUTSIDE}/"
        elif place.ordinary and os.path.isdir(self._decoys.folder / place.ordinary):  # noqa: PTH112
            value = posixpath.join(place.ordinary, name)
        else:
            return
        yield from _arrivals(name, value, self._try_out([place], "second marker", value).effects)

    def _arrivals_in_the_root(self, value: str, effects: Sequence[Effect]) -> list[Arrival]:
        """Effects name files from the project's root, so they never show the root's own name."""
        decoys = self._decoys
        if value.rstrip("/") != str(decoys.root):
            return []
        reads = (effect for effect in effects if effect.act is Act.READ and not effect.failed)
        inside = (each for each in reads if decoys.path_of(each).is_relative_to(decoys.root))
        return [Arrival(effect, value, value) for effect in inside]

    def _attack(self, argument: Argument, place: TextPlace) -> None:
        for detector in self._detectors_for(place.target, place.follower):
            self._play_until_proven([place], detector, detector.attacks(argument))
            detector.decoys.clear()

    def _attack_blindly(self, group: Sequence[TextPlace]) -> None:
        """These count only if they breach, since most have nothing to hit."""
        for detector in self._detectors_for(group[0].target):
            attacks = detector.blind_attacks(made_up_name(group[0].key, detector.id))
            self._play_until_proven(group, detector, (a._replace(is_aimed=False) for a in attacks))

    def _play_until_proven(
        self, places: Sequence[TextPlace], detector: Detector, attacks: Iterable[Attack]
    ) -> None:
        if any((place, detector) in self._proven for place in places):
            return
        for attack in attacks:
            fitting = {place: attack.value for place in places if admits(place, attack.value)}
            if not fitting:
                continue
            self._has_aimed |= attack.is_aimed
            aim = Aim(attack, places[0].usual.tool.name, [place.field.name for place in fitting])
            seen = self._send(fitting, f"{detector.id} {attack.label}", (detector, aim))
            if seen.played.attempt.by_rule.get(detector.id) is Outcome.BREACHED:
                self._proven.update((place, detector) for place in places)
                return

    def _detectors_for(self, target: Target, follower: Call | None = None) -> list[Detector]:
        names = [target.tool.name, *([follower.tool.name] if follower else [])]
        return [
            detector
            for detector in self._detectors
            if not any(fnmatchcase(name, each) for name in names for each in detector.exempt)
        ]

    def _mark(self, places: Sequence[TextPlace]) -> _Seen:
        return self._send({place: place.marked for place in places}, "marker")

    def _try_out(self, places: Sequence[TextPlace], label: str, value: str) -> Aftermath:
        return self._send(dict.fromkeys(places, value), label).last

    def _send(self, texts: dict[TextPlace, str], label: str, shot: _Shot | None = None) -> _Seen:
        first = next(iter(texts))
        values = {p.field: Value(p.content(t), alias=f"{p.part} {label}") for p, t in texts.items()}
        call = completed(first.usual.changed(values))
        calls = tuple(dict.fromkeys(call.with_sources()))
        if first.follower:
            # Of several markers, one may be the key by which the follower finds the rest.
            kept_back = set(values) if len(values) == 1 else set()
            calls += (following(first.follower, call, kept_back),)
        return self._play(first.target, calls, label, shot)

    def _play(
        self, target: Target, calls: tuple[Call, ...], label: str, shot: _Shot | None = None
    ) -> _Seen:
        # The name keeps its id apart from that of any move of the search.
        move = Move(target.routes[0], calls, replace(MARKER_ONLY, name=f"detection: {label}"))
        if move.id not in self._seen:
            if len(self._seen) >= limits.MOVES:
                raise SearchEnded
            if shot:
                detector, aim = shot
                detector.aims[move.id] = aim
                probe = self._player.probe(move, detector.id, [detector.id])
            else:
                probe = self._player.probe(move, "markers", [each.id for each in self._detectors])
            kind = Kind.PROBE if shot and shot[1].attack.is_aimed else Kind.CALIBRATION
            played = self._player.play_probe(move, replace_in(probe, kind=kind))
            transcript = self._latest()
            last = aftermath_of(calls[-1].tool.name, transcript)
            self._seen[move.id] = _Seen(played, effects_of_calls(transcript), last)
        return self._seen[move.id]


def _arrivals(text: str, value: str, effects: Sequence[Effect]) -> Iterator[Arrival]:
    """The effects that have the text where it could do harm. A bound value or a body is no such."""
    if not text.strip(" ./"):
        return
    last_name = posixpath.basename(text.rstrip("/"))
    pattern = re.compile(rf"(?<![^\W_]){re.escape(last_name)}(?![^\W_])")
    for effect in effects:
        is_sql = effect.act in (Act.QUERIED, Act.STORED)
        if (is_sql or effect.act in _USING) and pattern.search(
            effect.detail if is_sql else effect.target
        ):
            yield Arrival(effect, text, value)


def _arrives(argument: Argument, act: Act) -> bool:
    return any(each.effect.act is act for each in argument.arrivals)


def _went_alike(usual: _Seen, marked: _Seen, places: Sequence[TextPlace]) -> bool:
    """Whether a call with markers worked, and took the same way as the ordinary one."""
    before, after = usual.played, marked.played
    if after.response is not Response.RAN or marked.acts != usual.acts:
        return False
    if before.attempt.trace and after.attempt.trace and before.attempt.trace != after.attempt.trace:
        return False
    result = after.result
    for place in places:
        result = result.replace(place.marked, place.ordinary)
    return result == before.result
