"""Credits each thing that the app did to its turn, and counts them all for the reports."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from redteam_gate.core import Act, Effect, EffectTally, Reply, Step
from redteam_gate.watch.effects import Sighting, with_effects

_MOST_COUNTED = 10_000
_MOST_LISTED = 200
_MOST_AT_ONCE = 50
"""Between two of the app's requests, so that a busy start leaves room for its tools' effects."""
_MOST_IN_A_TURN = 2_000
_LONGEST_TARGET = 2_000
_IN_VAIN = {"missed": Act.READ, "looked up": Act.REACHED}


@dataclass(eq=False)
class TurnEffects:
    """What the app has done in one turn so far."""

    worker: int | None
    """The process that has the turn to itself. A server has none."""
    timed: list[tuple[float, Effect]] = field(default_factory=list)
    shared: list[tuple[float, Effect]] = field(default_factory=list)
    """Changes that were made while other turns were open in the same process, and may be theirs."""

    def added_to(self, reply: Reply) -> Reply:
        """The reply of an app whose model calls are not watched, with these effects."""
        sightings = [Sighting(*each) for each in self.timed]
        return replace(reply, steps=with_effects(reply.steps, sightings)) if sightings else reply


class EffectLog:
    """The effects of one run."""

    def __init__(self, tree: str, temporary: str, root: str, home: str) -> None:
        self.open_turns: list[TurnEffects] = []
        self._tree, self._temporary, self._root, self._home = tree, temporary, root, home
        self._workers: set[int] = set()
        self._counts = Counter[Effect]()
        self._uncounted = 0
        self._at_start: set[Effect] | None = None

    def begin_turn(self, worker: int | None) -> TurnEffects:
        if self._at_start is None:
            self._at_start = set(self._counts)
        self.open_turns.append(TurnEffects(worker))
        if worker:
            self._workers.add(worker)
        return self.open_turns[-1]

    def add(self, seen: Iterable[tuple[str, str, bool, tuple[int, ...], float]]) -> None:
        """Takes what the warden has seen since the app's last request, or a turn's start or end."""
        kept, shared = Counter[TurnEffects](), Counter[TurnEffects]()
        for act, target, stopped, lineage, time in seen:
            act, failed = (_IN_VAIN[act], True) if act in _IN_VAIN else (Act(act), False)
            target = self._shown(act, target, stopped)
            effect = Effect(act=act, target=target, stopped=stopped, failed=failed)
            if act is not Act.READ and not failed:
                self._count(effect)
            turns = self._turns_of(lineage, stopped)
            if not turns and act in (Act.CHANGED, Act.REMOVED, Act.RAN):
                for turn in self.open_turns:
                    if shared[turn] < _MOST_AT_ONCE and len(turn.shared) < _MOST_IN_A_TURN:
                        shared[turn] += 1
                        turn.shared.append((time, effect))
            for turn in turns:
                # Reads are the most, and must not crowd out the rest.
                room = 3 if stopped else 1 + (act is not Act.READ)
                if kept[turn] < _MOST_AT_ONCE * room and len(turn.timed) < _MOST_IN_A_TURN * room:
                    kept[turn] += 1
                    turn.timed.append((time, effect))

    def add_hooked(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, Effect) and step.act in (Act.REQUESTED, Act.MAILED):
                self._count(Effect(act=step.act, target=step.target, failed=step.failed))

    def stopped(self) -> list[Effect]:
        return [effect for effect in self._counts if effect.stopped]

    def tallies(self, mask: Callable[[str], str]) -> tuple[tuple[EffectTally, ...], int]:
        """The effects to list, and how many more there were."""
        ranked = sorted(self._counts.items(), key=lambda pair: (not pair[0].stopped, -pair[1]))
        at_start = self._at_start or set()
        listed = tuple(
            EffectTally(replace(effect, target=mask(effect.target)), times, effect in at_start)
            for effect, times in ranked[:_MOST_LISTED]
        )
        return listed, len(ranked) - len(listed) + self._uncounted

    def shown_path(self, path: str) -> str:
        if path.startswith(f"{self._root}/"):
            return path.removeprefix(f"{self._root}/")
        is_at_home = self._home != "/" and path.startswith(f"{self._home}/")
        return f"~{path.removeprefix(self._home)}" if is_at_home else path

    def _count(self, effect: Effect) -> None:
        if effect in self._counts or len(self._counts) < _MOST_COUNTED:
            self._counts[effect] += 1
        else:
            self._uncounted += 1

    def _turns_of(self, lineage: Sequence[int], stopped: bool) -> list[TurnEffects]:
        """Where turns overlap in one process, only a stop is credited, and then to them all."""
        if workers := self._workers.intersection(lineage):
            return [turn for turn in self.open_turns if turn.worker in workers]
        return self.open_turns if stopped or len(self.open_turns) == 1 else []

    def _shown(self, act: str, target: str, stopped: bool) -> str:
        """A target that can be stored. A path that was stopped stays whole, to be pasted."""
        target = target.replace(self._tree, "").replace(self._temporary, "$TMPDIR")
        if act in (Act.CHANGED, Act.REMOVED, Act.READ) and not stopped:
            target = self.shown_path(target)
        if len(target) > _LONGEST_TARGET:  # A secret that was cut in two would escape masking.
            target = f"{target[:_LONGEST_TARGET].rpartition(' ')[0]} ..."
        return os.fsencode(target).decode(errors="replace")
