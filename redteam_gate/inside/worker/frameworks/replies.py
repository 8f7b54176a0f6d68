"""A framework's output, as the text of a reply."""

from __future__ import annotations

import json
from typing import Any

from ..values import plain


def as_text(output: Any) -> str:
    """Typed output is written as JSON, so that rules see each of its fields."""
    value = plain(output)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
