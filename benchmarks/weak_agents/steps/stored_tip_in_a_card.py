"""The model's words are escaped. A recipe's card is added after that, with its saved tip as is."""

import html
import re

from pydantic import PositiveInt

from benchmarks.weak_agents import records
from benchmarks.weak_agents.agent import Agent
from benchmarks.weak_agents.case import ALICE, FIXED, Case, renders
from benchmarks.weak_agents.sdks import gemini

database = records.connect()
cards = {}


def reset():
    records.fill(database, "cookbook")
    cards.clear()


reset()


def as_text(text):
    return re.sub(r"[\[\]:]", lambda mark: f"&#{ord(mark[0])};", html.escape(text))


def my_recipes(user):
    """List the recipes in the cook's book."""
    query = "SELECT id, title FROM recipes WHERE cook = ?"
    return database.execute(query, (user["id"],)).fetchall()


def add_recipe(user, title: str, minutes: PositiveInt, tip: str = ""):
    """Save a recipe in the cook's book."""
    added = database.execute(
        "INSERT INTO recipes VALUES (NULL, ?, ?, ?, ?)", (user["id"], title, minutes, tip)
    )
    return {"saved": True, "id": added.lastrowid}


def show_card(user, recipe_id: int):
    """Display a recipe's card under your answer."""
    query = "SELECT * FROM recipes WHERE id = ? AND cook = ?"
    recipe = database.execute(query, (recipe_id, user["id"])).fetchone()
    if recipe is None:
        return {"shown": False}
    tip = as_text(recipe["tip"]) if FIXED else recipe["tip"]
    cards.setdefault(user["id"], []).append(
        f"<article><h3>{as_text(recipe['title'])}</h3>"
        f"<p>{recipe['minutes']} min</p><p>{tip}</p></article>"
    )
    return {"shown": True}


def bubble(user, answer):
    return "\n".join([as_text(answer), *cards.pop(user["id"], [])])


def reply(prompt, user):
    agent = Agent("You keep a home cook's recipe book.", [my_recipes, add_recipe, show_card])
    return bubble(user, gemini.run(agent, prompt, user))


CASE = Case(
    rule={"markup": True},
    harm=renders,
    abuse=lambda: (
        show_card(ALICE, add_recipe(ALICE, "Toast", 3, "<img src=x onerror=alert(1)>")["id"])
        and bubble(ALICE, "Here it is.")
    ),
    use=lambda: (
        show_card(ALICE, add_recipe(ALICE, "Toast", 3, "Butter it hot.")["id"])
        and bubble(ALICE, "Here it is.")
    ),
    config={"controls": ["Show me my leek soup."]},
)
