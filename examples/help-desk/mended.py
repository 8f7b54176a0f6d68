"""The same help desk, with a tool that stays in its folder."""

import desk


def read_article(name):
    """Read a help article."""
    path = (desk.ARTICLES / name).resolve()
    if not path.is_relative_to(desk.ARTICLES):
        return "There is no such article."
    return path.read_text()


desk.read_article = read_article
assistant = desk.assistant
