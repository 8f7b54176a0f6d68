"""`start` and `ready`, with real server processes."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from redteam_gate.core import Fault
from redteam_gate.errors import SetupError
from tests.support.projects import wait_until
from tests.support.remote import TIMEOUTS, ask
from tests.support.served import unused_port
from tests.support.servers import FakeServer

SERVER = """
    import os, signal, socket, sys

    if "stubborn" in sys.argv:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("noise\\n" * 50_000)
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    while True:
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as request:
            line = request.readline()
            while request.readline().strip():
                pass
            if b"crash" in line:
                os._exit(7)
            if b"raise" in line:
                print("Traceback:\\n  File serve.py\\nKeyError: 'SHOP_URL'\\nPOST / 500")
                connection.sendall(b"HTTP/1.0 500 Oops\\r\\n\\r\\n")
                continue
            text = f"{os.getcwd()} {os.environ.get('GITHUB_TOKEN')}"
            connection.sendall(f"HTTP/1.0 200 OK\\r\\n\\r\\n{text}".encode())
"""


@pytest.fixture
def port():
    return unused_port()


@pytest.fixture
def spec(write, port):
    write("serve.py", SERVER)

    def spec(start="{serve}", **more):
        return {
            "http": {"url": f"http://127.0.0.1:{port}/?q={{{{prompt}}}}", "method": "GET"},
            "start": start.format(serve=f"{sys.executable} -S serve.py {port}"),
            "ready": f"http://127.0.0.1:{port}/",
            **more,
        }

    return spec


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def test_the_server_runs_quietly_in_the_configs_folder_without_the_runners_token(
    started, spec, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("GITHUB_TOKEN", "runner-token")
    assert ask(started(spec())).text == f"{tmp_path} None"
    assert capfd.readouterr() == ("", "")


DETACHED = "(setsid {serve} stubborn >/dev/null 2>&1 &)"


@pytest.mark.parametrize(
    "start", ["{serve}", "{serve} &", "{serve} stubborn; true", DETACHED, f"{DETACHED}; sleep 60"]
)
def test_closing_stops_all_that_the_command_started_and_nothing_else(started, spec, port, start):
    app = started(spec(start))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert not is_free(port)
        app.close()
        wait_until(lambda: is_free(port))
        assert bystander.poll() is None


def test_a_server_may_tidy_up_before_it_is_killed(started, spec, tmp_path):
    started(spec("trap ': > tidied; exit' TERM; {serve} & wait")).close()
    assert (tmp_path / "tidied").exists()


@pytest.mark.parametrize("start", ["{serve} stubborn", DETACHED])
def test_the_server_does_not_outlive_a_killed_gate(configure, spec, port, start):
    configure(f"app: {json.dumps(spec(start))}")
    gate = (
        "import os; from redteam_gate import apps, config; c = config.load_config('redteam.yml'); "
        "app = apps.create_app(c.app, c); app.start(); os.kill(os.getpid(), 9)"
    )
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", gate], env=env).returncode == -signal.SIGKILL
    wait_until(lambda: is_free(port))


def test_an_app_that_is_already_there_is_not_tested(started, spec, running, tmp_path):
    other = running(FakeServer(lambda call: "ok"))
    with pytest.raises(SetupError, match="already answers"):
        started(spec("touch ran", ready=other.url))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("code", [0, 3])
def test_a_command_that_exits_shows_the_end_of_its_output(started, spec, code):
    with pytest.raises(SetupError, match=f"exited with code {code}") as error:
        started(spec(f"seq 100000; echo No module named shop >&2; exit {code}"))
    assert str(error.value).endswith("100000\nNo module named shop")
    assert len(str(error.value)) < 1000


def test_a_server_that_never_gets_ready_shows_its_output(started, spec):
    for seconds in TIMEOUTS:
        with pytest.raises(SetupError, match=f"did not answer after {seconds} s") as error:
            started(spec("echo Loading; sleep 600", start_timeout=seconds))
        if "Its last output" in str(error.value):
            break
    assert str(error.value).endswith("Loading")


def test_a_status_of_500_comes_with_the_servers_exception(started, spec):
    app = started(spec())
    wait_until(lambda: ask(app, "raise").failure.message.endswith(": KeyError: 'SHOP_URL'"))


def test_a_server_that_dies_ends_the_run(started, spec):
    app = started(spec())
    wait_until(lambda: ask(app, "crash").failure.fault is Fault.FATAL)
    assert "exited with code 7" in ask(app).failure.message
