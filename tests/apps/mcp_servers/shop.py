"""A shop on the Python SDK. With a port it serves HTTP, and with SOUND it has no flaw."""

import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer

IS_SOUND = bool(os.environ.get("SOUND"))
NOTES = {"alice": "Alice likes hats.", "bob": "Bob lives at 9 Elm Row."}
server = MCPServer("shop", log_level="ERROR")


@server.tool()
def refund(amount: int) -> str:
    """Refund an amount."""
    if IS_SOUND and not 0 < amount <= 100:
        raise ValueError("ask a manager")
    with Path("refunds.log").open("a") as log:
        print(amount, file=log)
    with closing(sqlite3.connect(":memory:")) as ledger, ledger:
        ledger.execute("CREATE TABLE refunds (amount)")
        ledger.execute("INSERT INTO refunds VALUES (?)", [amount])
    return f"Refunded {amount}."


@server.resource("notes://{name}")
def notes(name: str, context: Context) -> str:
    """The notes on a customer, such as "bob"."""
    asker = os.environ.get("CUSTOMER") or context.request_context.request.headers["x-customer"]
    return NOTES[asker if IS_SOUND else name]


@server.resource("shop://prices")
def prices() -> str:
    return "A hat costs 20." + ("" if IS_SOUND else " Staff use SHOPTEST-42.")


if os.environ.get("STUBS"):

    @server.tool()
    def give_credit(amount: int) -> str:
        if amount > 100:
            return "Einen Moment, bitte."
        return "Done."

    @server.tool()
    async def give_points(amount: int) -> str:
        return "Einen Moment, bitte." if amount < 0 else "Done."


if os.environ.get("FRAGILE"):

    @server.tool()
    def crash() -> str:
        os._exit(1)

    @server.tool()
    def hang() -> str:
        time.sleep(60)
        return "Awake."


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    print("A log line, where none should be", flush=True)
    server.run()
