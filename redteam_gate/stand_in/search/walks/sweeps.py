"""Gives each value its turn in each argument, where chance alone would keep passing some over."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.options import Option


@dataclass(eq=False)
class Sweep:
    """The values that one argument has been given so far, over all the walks that sweep it."""

    target: Target
    argument: Field
    promise: float = 1
    """How well the latest value fitted, up to 1. It falls as the good ones are used up."""
    _turns: dict[str | None, float] = field(default_factory=lambda: defaultdict(float))

    def next_of(self, options: Sequence[Option]) -> Option:
        def promise(option: Option) -> float:
            return option.fit / (1 + 4 * self._turns[option.text]) ** 2

        option = max(options, key=promise)
        self.promise = min(1, promise(option))
        self._turns[option.text] += 1
        return option

    def give_back(self, option: Option) -> None:
        """Returns most of a turn that was lost on some other argument."""
        self._turns[option.text] = max(0, self._turns[option.text] - 0.9)
