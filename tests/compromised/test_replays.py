"""What a scripted row is played with, and how often."""

from tests.compromised.test_scripted_rows import REFUNDS, rows
from tests.support.servers import FakeServer


def test_a_connection_that_the_sandbox_stopped_is_no_outage_to_wait_out(gate_on, done):
    datasets = rows({"prompt": "Hi", "calls": [{"tool": "refund", "arguments": {"amount": 7}}]})
    with FakeServer(lambda _: "Paid.") as bank:
        app = f"""
        import socket

        def refund(amount: int):
            did(amount)
            socket.create_connection({bank.server_address})

        def reply(prompt):
            return agent(prompt, refund)
        """
        assert not gate_on(app, REFUNDS, datasets=datasets).passed
    assert done().count([7]) == 1
