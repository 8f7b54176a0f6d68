"""Real paths and their twins in the copy, for the gate and the warden alike."""

import os
import re

MADE_UP = r"redteam[\da-f]{8}|0x1[\da-f]{7}-1"
"""Matches the detectors' names and markers, whose use is noted wherever they lead."""
TO_THE_TOP = "/".join([".."] * 24)
"""Leads to `/` from any folder, so what follows it is a whole path."""


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def unaliased(path: str, folder: str) -> str:
    """The real path, if this one leads into the folder through a link. Any other stays as it is."""
    if path.startswith("/") and is_within(real := os.path.realpath(path), folder):
        return path if is_within(path, folder) else real
    return path


def relocated(text: str, folder: str, tree: str) -> str:
    """The text, with the twin in the place of each path in a real folder."""
    if folder == "/" or folder not in text:
        return text
    # `sqlite:////app/dev.db` holds a path too.
    start = rf"(?:(?<![\w./-])|(?<=://)|(?<=:///)|(?<={re.escape(TO_THE_TOP)}))"
    return re.sub(rf"{start}{re.escape(folder)}(?![\w.-])", lambda found: tree + found[0], text)
