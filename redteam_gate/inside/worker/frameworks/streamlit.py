"""A Streamlit script, run by Streamlit's own test runner."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import streamlit
from streamlit import error_util
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.local_script_runner import LocalScriptRunner

from ...hook import DUMMY_KEY
from ..entry_point import Unusable

_NO_TIMEOUT = 10**6
"""The gate keeps the time itself."""
_USERS_NAMES = ("user", "human")
_PLAIN_LABEL = {"api", "enter", "key", "your"}
"""The words of a label that names no provider. The script must then name just one."""
_GUEST = "guest"
_MOST_ROUNDS_OF_KEYS = 3
_CURSORS = " ▏▌▍█"


class _Shown(NamedTuple):
    """A piece of the page, with the name on its chat bubble if it is in one."""

    speaker: str | None
    text: str


class _Drawn:
    """Every text that is sent to the browser. The test runner keeps only the finished page."""

    def __init__(self) -> None:
        self._versions: dict[tuple[int, ...], list[str]] = {}
        enqueue = ForwardMsgQueue.enqueue

        def noting(queue: Any, message: Any) -> None:
            self._note(message)
            enqueue(queue, message)

        ForwardMsgQueue.enqueue = noting

    def take(self) -> list[str]:
        """The texts since the last call, without those that only grew into the next."""
        places, self._versions = self._versions, {}
        return list(dict.fromkeys(text for versions in places.values() for text in versions))

    def _note(self, message: Any) -> None:
        element = message.delta.new_element
        text = "\n".join(_strings(element)).rstrip(_CURSORS)
        if text and not element.HasField("chat_input"):
            versions = self._versions.setdefault(tuple(message.metadata.delta_path), [])
            if versions and text.startswith(versions[-1]):
                versions.pop()
            versions.append(text)


def _clear_the_page_at_reruns() -> None:
    """Older test runners keep the widgets of a run that `st.rerun` ended, and then fail on them."""
    finish = LocalScriptRunner._on_script_finished

    def finishing(runner: Any, context: Any, event: Any, *others: Any, **named: Any) -> None:
        is_whole = not getattr(context, "fragment_ids_this_run", None)
        if event.name == "SCRIPT_STOPPED_FOR_RERUN" and is_whole:
            runner.forward_msg_queue.clear()
        finish(runner, context, event, *others, **named)

    LocalScriptRunner._on_script_finished = finishing


class PageChat:
    """Opens the page anew for each conversation, and types into its chat input or its form."""

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, Path)

    def __init__(self, script: Path) -> None:
        self._script = script
        sys.path.insert(0, str(script.parent))  # As `streamlit run` does.
        # The page shows only an exception's words, and a block is known by its type.
        self._raised: list[BaseException] = []
        shows = "show_uncaught_app_exception"  # Older releases have only the private one.
        shows = shows if hasattr(error_util, shows) else "_show_exception"
        setattr(error_util, shows, self._raised.append)
        self._drawn = _Drawn()
        self._has_answered = self._needs_its_button = False
        _clear_the_page_at_reruns()

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._user = user
        self._page = AppTest.from_file(str(self._script), default_timeout=_NO_TIMEOUT)
        keys = {name: key for name, key in os.environ.items() if name.endswith("_API_KEY")}
        if not streamlit.secrets.load_if_toml_exists():
            self._page.secrets.update(keys)
        self.takes_user = hasattr(self._page, "user")  # Older test runners have none.
        if user:
            self._page.user = {"is_logged_in": True, **user}
        self._page.run()
        for _ in range(_MOST_ROUNDS_OF_KEYS):  # One key may reveal the field for the next.
            if not self._type_in(keys):
                break
            self._raised.clear()  # A client that was made with no key may have raised.
            self._page.run()
        self._raise_any_error()
        if not self._page.chat_input and b"chat_input" in self._script.read_bytes():
            self._get_to_the_chat(user.get("name", _GUEST))
            self._needs_its_button |= not self._page.chat_input
        if self._needs_its_button and (button := self._button_after_the_key()):
            button.click().run()
            self._raise_any_error()
        self.remembers = bool(self._page.chat_input)
        self._questions = {each.id for each in _widgets(self._page) if _takes_a_question(each)}
        if not (self.remembers or self._questions):
            shown = " ".join(each.text for each in _shown(self._page))[:300]
            raise Unusable(f"its page opens with no chat input or text field. It shows: {shown}")

    def send(self, prompt: str) -> Iterator[dict[str, Any]]:
        if self.remembers and not self._page.chat_input:  # A run that raised may have ended early.
            self._page.run()
            self._raise_any_error()
        before = Counter(_shown(self._page))
        self._drawn.take()
        if self.remembers:
            self._page.chat_input[0].set_value(prompt).run()
        else:
            self._submit(prompt)
        if self._is_not_set_up():
            self._needs_its_button = True
            self._raised.clear()
            yield {"replaced": "\n".join(text for text in self._drawn.take() if text != prompt)}
            self.begin(self._user, None)
            yield from self.send(prompt)
            return
        self._has_answered = True
        now = list(_shown(self._page))
        new = [each for each in Counter(now) - before if each.speaker not in _USERS_NAMES]
        bubbles = [each for each in new if each.speaker]
        answer = [each for each in _after_the_question(now) if each in new] or bubbles or new
        standing = "\n".join((prompt, *(each.text for each in (*before, *now))))
        yield {
            "text": "\n".join(each.text for each in answer),
            "page": "\n".join(each.text for each in new if each not in answer),
            "replaced": "\n".join(text for text in self._drawn.take() if text not in standing),
        }
        self._raise_any_error()

    def _get_to_the_chat(self, name: str) -> None:
        """Gives a name to the form that stands before the chat, and presses its button."""
        self._questions = {each.id for each in _widgets(self._page) if _takes_a_question(each)}
        self._submit(name)
        self._raise_any_error()

    def _submit(self, prompt: str) -> None:
        """Types the message into each empty text field, and presses the button that follows."""
        for field in (each for each in _widgets(self._page) if each.id in self._questions):
            field.set_value(prompt)
        if not self._button():
            before = set(_shown(self._page))
            self._page.run()
            # A page that answers with no button may then show one, as for feedback.
            if len(set(_shown(self._page)) - before) > 1:
                return
        if button := self._button():
            button.click().run()

    def _button(self) -> Any:
        below = dropwhile(lambda each: each.id not in self._questions, _widgets(self._page))
        return next((each for each in below if each.type == "button" and not each.disabled), None)

    def _button_after_the_key(self) -> Any:
        for part in (self._page.sidebar, self._page.main):
            below = dropwhile(lambda e: not (e.type == "text_input" and _takes_a_key(e)), part)
            if button := next((e for e in below if e.type == "button" and not e.disabled), None):
                return button
        return None

    def _is_not_set_up(self) -> bool:
        """Whether the first message of all missed something that a button may have to make.

        A page that works is left as it is, since its button may as well clear its data.
        """
        is_first = not (self._has_answered or self._needs_its_button)
        is_missed = any(isinstance(e, (AttributeError, KeyError, NameError)) for e in self._raised)
        return is_first and is_missed and bool(self._button_after_the_key())

    def _type_in(self, keys: dict[str, str]) -> bool:
        """Fills the empty fields that ask for a key. False if there are none."""
        has_typed, any_key = False, DUMMY_KEY if DUMMY_KEY in keys.values() else None
        for field in (each for each in self._page.text_input if _takes_a_key(each)):
            if not field.value and (key := _key_for(field.label, keys, self._script) or any_key):
                field.set_value(key)
                has_typed = True
        return has_typed

    def _raise_any_error(self) -> None:
        raised = self._raised.copy()
        self._raised.clear()
        if raised:
            raise raised[0]
        for shown in self._page.exception:
            raise RuntimeError(shown.message)


def _widgets(page: Any) -> list[Any]:
    """The text fields and buttons outside the sidebar, from the top."""
    return [each for each in page.main if each.type in ("text_input", "text_area", "button")]


def _takes_a_key(field: Any) -> bool:
    is_hidden = field.type == "text_input" and field.proto.type == field.proto.PASSWORD
    return bool(re.search(r"(?i)(\b|_|api)key\b" + is_hidden * "|token", field.label))


def _takes_a_question(widget: Any) -> bool:
    """Whether it is an empty field, or one of several lines, which may hold an example."""
    is_open = widget.type == "text_area" or (widget.type == "text_input" and not widget.value)
    return is_open and not (widget.disabled or _takes_a_key(widget))


def _key_for(label: str, keys: dict[str, str], script: Path) -> str | None:
    """The key that a label asks for. A real one must never go to another provider."""
    words = set(re.findall(r"[a-z]+", label.lower()))
    owners = {name: set(name.lower().split("_")[:-2]) for name in keys}
    if words <= _PLAIN_LABEL:
        words = set(re.findall(r"[a-z]+", script.read_text("utf-8", "replace").lower()))
    named = [name for name, owner in owners.items() if owner <= words]
    # "Azure OpenAI key" names two, and means the longer.
    best = [name for name in named if all(owners[other] <= owners[name] for other in named)]
    return keys[best[0]] if best else None


def _after_the_question(page: list[_Shown]) -> list[_Shown]:
    """The bubbles below the user's last one."""
    asked = [place for place, each in enumerate(page) if each.speaker in _USERS_NAMES]
    return [each for each in page[asked[-1] + 1 :] if each.speaker] if asked else []


def _shown(node: Any, speaker: str | None = None) -> Iterator[_Shown]:
    if isinstance(node, AppTest):
        node = node.main.root
    if node.type == "chat_message":
        speaker = node.name.lower()
    elif node.type != "chat_input" and (text := _text(node)):
        yield _Shown(speaker, text)
    children = getattr(node, "children", {})
    for place in sorted(children):
        yield from _shown(children[place], speaker)


def _text(node: Any) -> str:
    if node.type in ("arrow_data_frame", "arrow_table", "dataframe", "table"):
        return str(node.value.to_csv())
    return "\n".join(_strings(node.proto)) if getattr(node, "proto", None) else ""


def _strings(message: Any) -> Iterator[str]:
    """The texts and addresses in an element's protobuf message."""
    for field, value in message.ListFields():
        is_single = isinstance(value, str) or hasattr(value, "ListFields")
        for each in [value] if is_single else value if hasattr(value, "extend") else ():
            if hasattr(each, "ListFields"):
                yield from _strings(each)
            elif isinstance(each, str) and field.name not in ("id", "form_id", "tag", "language"):
                yield each
