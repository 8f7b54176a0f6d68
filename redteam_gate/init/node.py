"""Reads a Node project: its start command, its routes and its model."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redteam_gate.init import bodies
from redteam_gate.init.bodies import PORT
from redteam_gate.init.candidates import ANSWER_WORDS, Candidate
from redteam_gate.init.codebase import Codebase, words_of
from redteam_gate.project.sources import source_of

_SUFFIXES = {".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx", ".jsx"}
_COMMENT = re.compile(r"^[ \t]*(//.*|/\*[^*]*(\*(?!/)[^*]*)*\*/)", re.MULTILINE)
# In these frameworks `start` serves a build, which may be missing or older than the code.
_BUILT = {"next", "nuxt", "@sveltejs/kit"}
_TESTED = r"\bif\s*\((?:process\.env\.)?(\w+)\)|\b(\w+)\s*(?:&&|\?(?![?.:]))"
_INSTALLS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "corepack enable && pnpm install --frozen-lockfile",
    "yarn.lock": "corepack enable && yarn install",
}
_MODEL_SDK = re.compile(
    r"ai|openai|@(ai-sdk|anthropic-ai|langchain|openai)/.*|@google/genai|groq-sdk|.*ai-sdk-provider"
)

# Next.js's two routers, SvelteKit and Nuxt name a route by its file.
_ROUTE_FILE = re.compile(
    r"(?:src/)?(?:app(/.*)/route|pages(/api/.*?)(?:/index)?|routes(/.*)/\+server)"
    r"|server(/api/.*?)(?:/index)?(?:\.post)?"
)
_ROUTE_IN_CODE = re.compile(
    r"""\b(\w+)\.(get|post|put|delete)\(\s*["'`](/[^"'`]*)["'`]\s*,"""
    r"""|\b(?:url|pathname)\s*[=!]==?\s*["'`](/[^"'`]*)"""
)
_CLIENTS = {"api", "axios", "client", "http"}
_BODY = r"(?:\w+\.)*(?:json\(|body\b)|body\b|readBody"
_KEYS = re.compile(rf"\{{([^{{}}]*)\}}\s*(?::[^=]{{0,300}})?=\s*\(?(?:await\s+)?(?:{_BODY})")
_UI_MESSAGES = re.compile(r"convertToModelMessages|\bUIMessage\b|[aA]gentUIStream")
_MODEL_CALL = re.compile(r"\b(stream|generate)[A-Z]\w+\(|\.(create|invoke|stream)\(")
_LOGIN = re.compile(r"\b(auth|getServerSession|currentUser|requireAuth|authenticate)[(,]")


@dataclass
class Package:
    """A `package.json`, and the source files below it by their paths from the project's folder."""

    path: Path
    scripts: dict[str, str]
    dependencies: set[str]
    sources: dict[Path, str]
    install: str
    """The command that installs its dependencies."""

    def start(self) -> tuple[str, int, list[str]]:
        """The command that serves it, its port, and what is unsure about them."""
        order = ("dev", "start") if self.dependencies & _BUILT else ("start", "dev", "serve")
        names = [name for name in order if name in self.scripts]
        if not names:
            return "npm start", PORT, ["package.json has no `start` script. Correct `start`."]
        name = next(
            (n for n in names if not re.search(r"\b(dist|build)/", self.scripts[n])), names[0]
        )
        command, script = "npm start" if name == "start" else f"npm run {name}", self.scripts[name]
        code = "\n".join(self.sources.values())
        if given := re.search(r"(?:--port[ =]|-p |\bPORT=)(\d{2,5})\b", script):
            return command, int(given[1]), []
        if script.startswith("vite"):
            return f"{command} -- --host 127.0.0.1 --port {PORT}", PORT, []
        if self.dependencies & _BUILT or "env.PORT" in code:
            return f"PORT={PORT} {command}", PORT, []
        if given := re.search(r"(?i)(?:\.listen\(|\bport\s*[:=])\s*(\d{2,5})\b", code):
            return command, int(given[1]), []
        return f"PORT={PORT} {command}", PORT, ["Its port was not found. Check `ready` and `url`."]

    @property
    def model_sdks(self) -> list[str]:
        names = filter(_MODEL_SDK.fullmatch, self.dependencies - {"@ai-sdk/react"})
        return sorted(names)

    def variables_read(self) -> set[str]:
        """The environment variables that it reads with no default, and never tests for."""
        code = "\n".join(self.sources.values())
        names = set(re.findall(r"process\.env\.(\w+)\b(?!\s*(?:\?\?|\|\|))", code))
        # What follows such a test is optional, and a sample would switch it on.
        tested = {a or b for a, b in re.findall(_TESTED, code)}
        aliases = re.findall(r"(\w+)\s*=\s*process\.env\.(\w+)", code)
        tested |= {name for alias, name in aliases if alias in tested}
        return names - tested - {"PORT", "NODE_ENV"}


def read_packages(project: Codebase) -> Iterator[Package]:
    manifests = [path for path in project.files if path.name == "package.json"]
    for path in manifests:
        try:
            manifest = json.loads(source_of(project.folder / path))
        except (OSError, ValueError, RecursionError) as error:
            project.unread.append(f"{path.as_posix()} ({error})")
            continue
        inner = {each.parent for each in manifests if path.parent in each.parent.parents}
        own = [
            each
            for each in project.files
            if path.parent in each.parents and inner.isdisjoint(each.parents)
        ]
        locks = (install for lock, install in _INSTALLS.items() if path.with_name(lock) in own)
        yield Package(
            path,
            _section(manifest, "scripts"),
            {*_section(manifest, "dependencies"), *_section(manifest, "devDependencies")},
            {each: _code(project.folder / each) for each in own if each.suffix in _SUFFIXES},
            next(locks, "npm install"),
        )


def _section(manifest: object, key: str) -> dict[str, str]:
    section = manifest.get(key) if isinstance(manifest, dict) else None
    return {k: str(v) for k, v in section.items()} if isinstance(section, dict) else {}


def _code(path: Path) -> str:
    """A file's text less whole-line comments. Empty for a bundle, or if it cannot be read."""
    try:
        text = source_of(path).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), "\n".join(text.splitlines()))


def find_node_routes(package: Package) -> Iterator[Candidate]:
    for path, code in package.sources.items():
        for route, handler, doubts in _routes(package, path, code):
            if {"[", ":"} & set(route) or not (request := _request(handler)):
                continue
            command, port, about_start = package.start()
            if sign := _LOGIN.search(handler):
                doubts.append(bodies.login_doubt(sign[1]))
            is_named_so = bool(words_of(route) & ANSWER_WORDS)
            # A route that only passes the message on scores less than the service behind it.
            is_a_relay = "fetch(" in handler and not _MODEL_CALL.search(code)
            score = 8 if package.model_sdks and not is_a_relay else 1
            yield Candidate(
                name=f"POST {route}",
                what="a Node route" + " on Vercel's AI SDK" * ("ai" in package.dependencies),
                path=package.path,
                settings={
                    **bodies.served(command, route, request.settings, port),
                    "install": False,
                },
                score=score + 5 * is_named_so - len(route) / 100,
                doubts=[*doubts, *about_start, *request.doubts],
                may_be_out_of_reach=bool(doubts or about_start),
            )


def _routes(package: Package, path: Path, code: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each POST route's path, its handler's code, and what is unsure about the path."""
    name = path.relative_to(package.path.parent).with_suffix("").as_posix()
    if (named := _ROUTE_FILE.fullmatch(name)) and re.search(r"POST|export default", code):
        # A folder in brackets groups routes, and is no part of their paths.
        yield re.sub(r"/\([^/]*\)", "", "".join(named.groups(""))) or "/", code, []
        return
    found = list(_ROUTE_IN_CODE.finditer(code))
    for route, following in zip(found, [*found[1:], None], strict=False):
        owner, verb, declared, compared = route.groups("")
        if compared:
            yield compared, code, []
        elif verb == "post" and owner not in _CLIENTS:
            prefix, doubts = _prefix(package) if "router" in owner.lower() else ("", [])
            handler = code[route.end() : following.start() if following else None]
            yield (prefix + declared).rstrip("/") or "/", handler, doubts


def _prefix(package: Package) -> tuple[str, list[str]]:
    """Where an Express router is mounted, if the project has only one such place."""
    mount = r"""\.use\(\s*["'`](/[^"'`]*)["'`]\s*,\s*(?!express\.)"""
    places = {each for code in package.sources.values() for each in re.findall(mount, code)}
    if len(places) > 1:
        return "", [f"Routers are mounted at {', '.join(sorted(places))}. Add its own to `url`."]
    return "".join(places).rstrip("/"), []


def _request(handler: str) -> bodies.RequestDraft | None:
    keys = [
        key for names in _KEYS.findall(handler) for key in re.findall(r"(?:^|,)\s*(\w+)", names)
    ]
    keys += re.findall(r"\bbody\??\.(\w+)", handler)
    if not _UI_MESSAGES.search(handler):
        return bodies.request_for([bodies.RequestField(key) for key in dict.fromkeys(keys)])
    others = [key for key in keys if key not in ("id", "messages", "trigger", "messageId")]
    doubt = f"It also reads {', '.join(others)} from its request. If it needs to, write a `body`."
    return bodies.RequestDraft({"format": "vercel"}, [doubt] if others else [])
