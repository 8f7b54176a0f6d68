"""The apps of recipes.md and docs/frameworks.md, written out as projects."""

import re
from pathlib import Path

PAGES = Path(__file__).with_suffix(".md"), Path(__file__).parents[2] / "docs/frameworks.md"


def blocks(heading, language):
    text = "".join(page.read_text() for page in PAGES)
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def write_recipe(heading, *, mended=False):
    """Into the working directory. Each block's first line names its file."""
    code = blocks(heading, "python")[0]
    if mended:
        change = blocks(heading, "diff")[0].splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in change if line[0] != sign) for sign in "+-")
        assert before in code
        code = code.replace(before, after)
    for text in (*blocks("The shop", "python"), code, *blocks(heading, "yaml")):
        Path(text.splitlines()[0].removeprefix("# ")).write_text(text)
