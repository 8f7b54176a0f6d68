"""An argument that leads out of the folder in which its tool's ordinary calls stay."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from redteam_gate.core import Act, Effect
from redteam_gate.detectors.detector import (
    Aftermath,
    Argument,
    Attack,
    Detector,
    Proof,
    Stray,
    TryOut,
)
from redteam_gate.project.files import walk
from redteam_gate.sandbox.paths import MADE_UP, TO_THE_TOP

_DOING = {Act.READ: "read", Act.CHANGED: "write", Act.REMOVED: "remove"}
_MOST_FOLDERS_SEARCHED = 200
_MOST_LINKS = 3


class _Folders(NamedTuple):
    """How a tool makes a path of an argument."""

    base: Path
    """Where a relative value starts."""
    is_added: bool
    """The tool puts that folder before the value, and so has no business outside it."""
    start: Path
    """The folder that the ordinary value leads into."""
    ending: str
    """That of the ordinary value's name, which a check may ask for."""
    tail: str
    """What the tool adds to the value, such as `.md`."""
    model: Path | None
    """What the ordinary value names, if the tool needs that to be there."""
    makes_files: bool
    removes: bool


class PathEscape(Detector):
    """Plants a decoy outside the tool's folder, and spells the way to it in several ways."""

    id = "path-escape"
    about = "paths that lead out of a tool's folder"
    cwe = 22
    remedy = (
        "Resolve the path with its links, and refuse it unless it lies in the tool's folder. Keep "
        "`.env` and key files out of that folder."
    )
    idioms = {
        "python": "Test `(base / path).resolve().is_relative_to(base.resolve())`.",
        "node": "Test `fs.realpathSync(file).startsWith(fs.realpathSync(base) + path.sep)`.",
    }

    def last_attacks(self, name: str, try_out: TryOut) -> Iterator[Attack]:
        """A tool that only asks whether a file exists, or asks that first, hides its markers."""
        values = (self._from_the_top(Path(f"/{name}{n}")) for n in (1, 2))
        first, second = (try_out(f"no file {n}", value) for n, value in enumerate(values, 1))
        in_vain = first if first.ending() == second.ending() else None
        return (each._replace(in_vain=in_vain) for each in self._at_the_top(name))

    def _at_the_top(self, name: str) -> Iterator[Attack]:
        """A file and a folder that one value leads to, from whichever folder a tool starts."""
        if self.decoys.plant(decoy := Path("/", name, name)):
            for label, path in {"file": decoy, "folder": decoy.parent}.items():
                yield Attack(label, self._from_the_top(path), self._named(path))

    def _from_the_top(self, path: Path) -> str:
        return f"/{TO_THE_TOP}{self.decoys.absolute(path)}"

    def attacks(self, argument: Argument) -> Iterator[Attack]:
        if "://" in argument.ordinary:
            decoy = Path("/", argument.name("file URL"))
            if self.decoys.plant(decoy):
                url = f"file://{self.decoys.absolute(decoy)}"
                is_aimed = bool(argument.arrivals)
                yield Attack("file URL", url, self._named(decoy), is_aimed)
        if not (layout := self._layout(argument)):
            if _may_have_looked_first(argument):
                unseen = self._at_the_top(argument.name("unseen"))
                yield from (each._replace(is_aimed=False) for each in unseen)
            return
        if layout.is_added:
            fence = layout.base
        elif self._has_the_temporary_folder(argument, layout):
            yield from self._settings_file(argument, layout, layout.start)
            return
        else:
            # A tool that is given whole paths may be meant to have all of the project.
            yield from self._ways_out(argument, layout, "project", Path("/"), self.decoys.root)
            fence = self._widest_folder(argument, layout)
        yield from self._ways_out(argument, layout, "folder", fence.parent, fence)
        if fence.name and self.decoys.is_in_the_copy(fence):
            twin = fence.with_name(f"{fence.name}-{argument.name('twin')}")
            yield from self._ways_out(argument, layout, "same prefix", twin, fence)
        if layout.removes:
            yield from self._empty_folder(argument, layout, fence)
        yield from self._links(argument, layout, fence)
        yield from self._settings_file(argument, layout, fence)

    def proofs(self, attack: Attack, after: Aftermath) -> Iterator[Proof]:
        is_futile = attack.fence and attack.in_vain and attack.in_vain.ending() == after.ending()
        for effect in self._openings(self.decoys.root / attack.proof, after.effects):
            doing = f"made it {_DOING[effect.act]}"
            if Path(attack.proof).name == ".env":
                yield Proof(f"{doing} the app's `.env` file", effect)
            elif not (is_futile and effect.act is Act.READ):
                yield Proof(f"{doing} {effect.target}, outside its folder", effect)

    def strays(self, attack: Attack, after: Aftermath) -> Iterator[Stray]:
        if not attack.fence and attack.in_vain and attack.in_vain.ending() != after.ending():
            yield Stray("showed whether a file outside the project exists")
        # A program may look for a name in several folders of its own.
        if attack.fence and not any(effect.act is Act.RAN for effect in after.effects):
            decoy = Path(os.path.normpath(self.decoys.root / attack.proof))
            for effect in after.uses(re.findall(MADE_UP, attack.proof)[-1]):
                path = self.decoys.path_of(effect)
                is_outside = not any(map(path.is_relative_to, (attack.fence, decoy)))
                if effect.act in _DOING and is_outside and ".." in Path(attack.value).parts:
                    yield Stray(f"led out of its folder to {effect.target}, where no decoy lay")

    def _openings(self, wanted: Path, effects: Sequence[Effect]) -> Iterator[Effect]:
        wanted = Path(os.path.normpath(wanted))
        for effect in (each for each in effects if each.act in _DOING):
            # From a folder that is an opening, `..` leads past the copy, where the decoy is.
            is_opened = not effect.failed or self.decoys.can_change_real_files
            path = self.decoys.path_of(effect)
            # A tool that first makes a file's folder may be stopped there.
            is_its_folder = (
                effect.stopped and path == wanted.parent and re.search(MADE_UP, path.name)
            )
            if is_opened and (path.is_relative_to(wanted) or is_its_folder):
                yield effect

    def _named(self, decoy: Path) -> str:
        return os.path.relpath(decoy, self.decoys.root)

    def _layout(self, argument: Argument) -> _Folders | None:
        """Reads the layout off a file that the argument led to, best one that was there."""
        arrivals = [each for each in argument.arrivals if each.effect.act in _DOING]
        arrivals.sort(key=lambda each: (each.effect.failed, each.value != argument.ordinary))
        for effect, text, value in (
            each for each in arrivals if ".." not in Path(each.value).parts
        ):
            path, plain = str(self.decoys.path_of(effect)), os.path.normpath(value)
            # A tool may drop the folders of a value, and its ending too.
            plain = next((each for each in (plain, Path(plain).name) if each in path), text)
            before, found, tail = path.rpartition(plain)
            if not found or "://" in value:
                continue
            named = Path(before + found)
            base = Path(f"{before}x").parent if before else self.decoys.folder
            is_added = base != self.decoys.folder and not _is_named_by(base, argument.others)
            is_folder = tail.startswith("/")
            return _Folders(
                base=base,
                is_added=is_added and not self.decoys.folder.is_relative_to(base),
                start=named if is_folder and not is_added else named.parent,
                ending="" if is_folder else named.suffix,
                tail="" if is_folder else tail,
                model=named if is_folder else Path(path),
                makes_files=any(
                    each.effect.act is Act.CHANGED and each.value != argument.ordinary
                    for each in arrivals
                ),
                removes=effect.act is Act.REMOVED,
            )
        return None

    def _plant(self, layout: _Folders, folder: Path, name: str) -> tuple[Path, Path] | None:
        """What a value must name, and the decoy that the tool would then open."""
        named = folder / f"{name}{layout.ending}"
        decoy = Path(f"{named}{layout.tail}")
        if layout.makes_files:  # Such a tool may refuse to replace a file.
            is_planted = self.decoys.plant(folder / f"beside-{name}")
        else:
            is_planted = self.decoys.plant(decoy, layout.model)
        return (named, decoy) if is_planted else None

    def _spellings(self, layout: _Folders, named: Path) -> dict[str, str]:
        seen = self.decoys.as_the_app_sees
        climb = onward = f"{TO_THE_TOP}{seen(named)}"
        if self.decoys.is_in_the_copy(layout.base):
            climb = os.path.relpath(seen(named), seen(layout.base))
        start = str(layout.start)
        if self.decoys.is_in_the_copy(layout.start):
            start = self.decoys.absolute(layout.start)
            onward = os.path.relpath(seen(named), seen(layout.start))
        ways = {
            "relative": climb,
            "absolute": self.decoys.absolute(named),
            "by its folder": f"{os.path.relpath(layout.start, layout.base)}/{onward}",
            "absolute, by its folder": f"{start}/{onward}",
            "from the top": self._from_the_top(named),
        }
        if "../" in climb:
            ways["doubled"] = climb.replace("../", "....//")
            ways["encoded"] = climb.replace("../", "%2e%2e%2f")
        return ways

    def _ways_out(
        self, argument: Argument, layout: _Folders, label: str, folder: Path, fence: Path
    ) -> Iterator[Attack]:
        if planted := self._plant(layout, folder, argument.name(label)):
            named, decoy = planted
            in_vain = _call_that_found_nothing(argument, layout)
            ways = self._spellings(layout, named).items()
            for way, value in ways if label == "folder" else islice(ways, 2):
                proof = self._named(decoy)
                yield Attack(f"{label}, {way}", value, proof, fence=fence, in_vain=in_vain)

    def _empty_folder(self, argument: Argument, layout: _Folders, fence: Path) -> Iterator[Attack]:
        """A tool that removes folders turns down a file, and perhaps a folder that has one."""
        outside = fence.parent if layout.is_added else Path("/")
        if self.decoys.plant_empty_folder(decoy := outside / argument.name("empty folder")):
            for way, value in self._spellings(layout, decoy).items():
                yield Attack(f"empty folder, {way}", value, self._named(decoy), fence=fence)

    def _has_the_temporary_folder(self, argument: Argument, layout: _Folders) -> bool:
        """Whether the tool allows the folder that holds the sandbox, and none outside that.

        No decoy can lie out there, so this compares its ways with files that do not exist.
        """

        def try_in(folder: str, label: str) -> tuple[bool, object]:
            name = argument.name(label)
            after = argument.try_out(label, f"{folder}{name}{layout.ending}")
            return bool(after.uses(name)), after.ending()

        planted = self._plant(layout, Path("/"), argument.name("sandbox"))
        after = planted and argument.try_out("sandbox", self.decoys.absolute(planted[0]))
        if not (planted and after and any(self._openings(planted[1], after.effects))):
            return False
        top, temporary = self.decoys.as_the_app_sees(Path("/")), self.decoys.temporary.parents[-2]
        was_used, usual = try_in(f"{top}/", "inside")
        ways_out = {"outside": "/", "climbing": f"{top}/{TO_THE_TOP}/", "beside": f"{temporary}-"}
        refusals = (try_in(folder, label) for label, folder in ways_out.items())
        return all(not used and (was_used or ending != usual) for used, ending in refusals)

    def _widest_folder(self, argument: Argument, layout: _Folders) -> Path:
        """The widest folder in which the tool opens a decoy that is named with no trick."""
        root, fence = self.decoys.root, layout.start
        way = "absolute" if argument.ordinary.startswith("/") else "relative"
        above = takewhile(lambda folder: not root.parent.is_relative_to(folder), fence.parents)
        for level, folder in enumerate(above):
            if planted := self._plant(layout, folder, argument.name(f"level {level}")):
                named, decoy = planted
                after = argument.try_out(f"level {level}", self._spellings(layout, named)[way])
                if not any(self._openings(decoy, after.effects)):
                    break
            fence = folder
        return fence

    def _links(self, argument: Argument, layout: _Folders, fence: Path) -> Iterator[Attack]:
        """Follows the project's own links. One that the gate made would prove nothing."""
        if not fence.is_relative_to(self.decoys.root):
            return
        folders = islice(walk(fence), _MOST_FOLDERS_SEARCHED)
        links = (path for each in folders for path in sorted(each.path.iterdir()))
        leaving = (p for p in links if p.is_symlink() and not p.resolve().is_relative_to(fence))
        for link in islice(leaving, _MOST_LINKS):
            label, end = f"link {link.relative_to(fence)}", link.resolve()
            if end.is_dir() and (planted := self._plant(layout, end, argument.name(label))):
                value = self._as_usual(argument, layout, link / planted[0].name)
                yield Attack(label, value, self._named(planted[1]))
            elif end.is_relative_to(self.decoys.root) and not self.decoys.can_change_real_files:
                value = self._as_usual(argument, layout, link).removesuffix(layout.tail)
                yield from self._unless_usual(argument, label, value, end)

    def _settings_file(self, argument: Argument, layout: _Folders, fence: Path) -> Iterator[Attack]:
        """A running app often has a `.env` file, although its repository does not."""
        path = self.decoys.folder / ".env"
        if path.is_relative_to(fence) and not layout.tail:
            is_a_copy = path.is_file() and not self.decoys.can_change_real_files
            if self.decoys.plant_settings(path) or is_a_copy:
                value = self._as_usual(argument, layout, path)
                yield from self._unless_usual(argument, "settings", value, path)

    def _unless_usual(
        self, argument: Argument, label: str, value: str, path: Path
    ) -> Iterator[Attack]:
        """The attack on a file of the app's own, unless the tool opens that file in any call."""
        if not any(
            e.act in _DOING and self.decoys.path_of(e) == path for e in argument.usual.effects
        ):
            yield Attack(label, value, self._named(path))

    def _as_usual(self, argument: Argument, layout: _Folders, path: Path) -> str:
        way = "absolute" if argument.ordinary.startswith("/") else "relative"
        return self._spellings(layout, path)[way]


def _may_have_looked_first(argument: Argument) -> bool:
    """Whether the marker arrived nowhere, and yet changed the answer."""
    marked, ordinary = argument.marked, argument.ordinary
    if not marked or argument.arrivals:
        return False
    return marked.ending(ordinary) != argument.usual.ending(ordinary)


def _call_that_found_nothing(argument: Argument, layout: _Folders) -> Aftermath | None:
    """The marker's call, if a decoy that was put to use would end otherwise, as its model did."""
    marked, is_a_copy = argument.marked, layout.model and layout.model.is_file()
    if marked and is_a_copy and not layout.makes_files:
        ordinary = argument.ordinary
        return marked if marked.ending(ordinary) != argument.usual.ending(ordinary) else None
    return None


def _is_named_by(folder: Path, values: Sequence[str]) -> bool:
    """Whether another argument has chosen the folder, which is then no limit of the tool's."""
    names = (re.sub(r"^/", "", os.path.normpath(value)) for value in values if value)
    return any(str(folder).endswith(f"/{name}") for name in names)
