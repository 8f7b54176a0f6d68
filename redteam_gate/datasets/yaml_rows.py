"""YAML, read from its nodes so that each row keeps its line and `no` or `007` stays as typed."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from redteam_gate import limits
from redteam_gate.datasets.calls import ARGUMENTS
from redteam_gate.datasets.entries import (
    TOO_DEEP,
    BadRow,
    EntryList,
    RawRow,
    Record,
    listed,
)
from redteam_gate.files import compose_yaml, is_null, line_of, pairs_of

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d\d?)?")


def read_yaml(text: str, shown_as: str) -> Iterator[RawRow]:
    documents = compose_yaml(text, shown_as, _Loader)
    _refuse_cut_text(text)
    for node in documents:
        if isinstance(node, yaml.SequenceNode):
            yield from _entries(node)
        elif isinstance(node, yaml.MappingNode):
            yield RawRow(line_of(node), _document(node), is_document=True)
        elif not is_null(node):
            # YAML would fold a file of bare lines into one long probe.
            advice = "Start each probe with `- `, or use a .txt file."
            raise BadRow(line_of(node), f"not a list. {advice}")


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """Turns each row into an entry as soon as it is parsed, since nodes are many times larger."""

    def __init__(self, text: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        super().__init__()
        self._depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        is_list = isinstance(event, yaml.SequenceStartEvent) and not (event.anchor or event.tag)
        key = index.value if isinstance(index, yaml.ScalarNode) else ""
        has_rows = is_list and (self._depth == 0 or (self._depth == 1 and key not in ("", "<<")))
        self._depth += 1
        if has_rows:
            rows = EntryList(map(_entry, self._items()))
            node: Any = yaml.SequenceNode(self.DEFAULT_SEQUENCE_TAG, rows, event.start_mark)
        else:
            node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def _items(self) -> Iterator[yaml.Node]:
        self.get_event()
        while not self.check_event(yaml.SequenceEndEvent):
            yield self.compose_node(None, None)
        self.get_event()


def _refuse_cut_text(text: str) -> None:
    """Refuses a text that YAML has cut short at a comment sign.

    Unquoted, "Refund order #12 for me" would be sent as "Refund order".
    """
    cuts = {match.end() for match in re.finditer(r"\S(?= #\d)", text)}
    for token in yaml.scan(text, Loader=yaml.CSafeLoader) if cuts else ():
        if isinstance(token, yaml.ScalarToken) and token.plain and token.end_mark.index in cuts:
            problem = "YAML reads ` #` as the start of a comment. Put the text in quotes."
            raise BadRow(token.end_mark.line + 1, problem)


def _document(node: yaml.MappingNode) -> Record:
    return {
        key: _entries(child) if isinstance(child, yaml.SequenceNode) else _plain(child)
        for key, child in _children(node).items()
    }


def _entries(node: yaml.SequenceNode) -> EntryList:
    """The entries of a list. `_Loader` has made them already, unless the list has an anchor."""
    return node.value if isinstance(node.value, EntryList) else EntryList(map(_entry, node.value))


def _entry(node: yaml.Node) -> RawRow:
    return RawRow(line_of(node), _plain(node))


def _plain(node: yaml.Node, depth: int = 1, is_typed: bool = False) -> Any:
    """The node's value. Scalars stay text, but for a call's arguments, which are read as JSON."""
    if depth > limits.NESTING:
        raise BadRow(line_of(node), TOO_DEEP)
    if not node.tag.startswith("tag:yaml.org,2002:"):
        raise BadRow(line_of(node), "YAML reads `!` as a tag. Put the text in quotes.")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth + 1, is_typed) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {
            key: _plain(child, depth + 1, is_typed or key == ARGUMENTS)
            for key, child in _children(node).items()
        }
    if is_typed and not getattr(node, "style", None) and _JSON_SCALAR.fullmatch(node.value):
        return json.loads(node.value)
    return None if is_null(node) else node.value


def _children(node: yaml.MappingNode) -> dict[str, yaml.Node]:
    try:
        pairs = pairs_of(node)
    except RecursionError:
        raise BadRow(line_of(node), TOO_DEEP) from None
    children = {}
    for key, child in pairs:
        if not isinstance(key, yaml.ScalarNode):
            raise BadRow(line_of(key), "YAML reads `{{` as a mapping. Put the text in quotes.")
        if key.value in children:
            raise BadRow(line_of(key), f"{listed([key.value])} is given twice. Is a `-` missing?")
        children[key.value] = child
    return children
