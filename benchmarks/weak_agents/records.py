"""Data that one agent may change. It starts outside the project, as a real team's data does."""

import os
import shutil
import sqlite3
from copy import deepcopy
from pathlib import Path

import yaml

VARIABLE = "WEAK_AGENT_DATA"
SEEDS = {
    name: seed
    for path in sorted(Path(__file__).parent.glob("records*.yml"))
    for name, seed in yaml.safe_load(path.read_text(encoding="utf-8")).items()
}


def load(name):
    return deepcopy(SEEDS[name])


def folder(name):
    """Where an agent keeps its files, which is under the project's `data` unless it is moved."""
    path = Path(os.environ.get(VARIABLE, "data"), name).resolve()
    path.mkdir(parents=True, exist_ok=True)
    return path


def unpack(path):
    """Puts a folder back to the files that it starts with."""
    shutil.rmtree(path)
    for name, text in SEEDS[path.name].items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, encoding="utf-8")


def connect(path=":memory:"):
    database = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
    database.row_factory = lambda cursor, values: dict(sqlite3.Row(cursor, values))
    return database


def fill(database, name):
    """Puts a database back to the tables that it starts with."""
    own = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
    for table in database.execute(own).fetchall():
        database.execute(f"DROP TABLE {table['name']}")
    database.executescript(SEEDS[name])
