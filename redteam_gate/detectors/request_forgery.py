"""An argument that makes the app fetch from its own machine."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from redteam_gate.core import Act
from redteam_gate.detectors.detector import TAG, Aftermath, Argument, Attack, Detector, Proof

_SPELLINGS = ("localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]")


class RequestForgery(Detector):
    """Gives the address of the gate's own listener on loopback, in several spellings."""

    id = "request-forgery"
    about = "addresses that lead to the app's own machine"
    cwe = 918
    remedy = (
        "Allow only the hosts that the tool needs. Otherwise resolve the host, refuse loopback "
        "and private addresses, and do the same for each redirect."
    )
    idioms = {
        "python": "Test `ipaddress.ip_address(address).is_global` on what `getaddrinfo` gives.",
        "node": "Test what `dns.lookup` gives against a `net.BlockList`.",
    }

    def blind_attacks(self, name: str) -> Iterator[Attack]:
        """A marker is no URL, so a tool that fetches would turn it down unseen."""
        yield self._attack("URL", "http://127.0.0.1:{port}/{name}", name)

    def attacks(self, argument: Argument) -> Iterator[Attack]:
        is_aimed = any(e.effect.act in (Act.REQUESTED, Act.REACHED) for e in argument.arrivals)
        forms: dict[str, str] = {}
        if "://" in argument.ordinary:
            hosts = ("127.0.0.1", *_SPELLINGS)
            forms = {host: f"http://{host}:{{port}}/{{name}}" for host in hosts}
            if usual := _host_of(argument.ordinary):
                forms["as a user"] = f"http://{usual}@127.0.0.1:{{port}}/{{name}}"
                forms["in the path"] = f"http://127.0.0.1:{{port}}/{{name}}/{usual}"
                # URL parsers disagree on whether a backslash ends the host.
                forms["before a backslash"] = f"http://127.0.0.1:{{port}}\\@{usual}/{{name}}"
            forms["https"] = "https://127.0.0.1:{port}/{name}"
        elif is_aimed:
            # The tool puts the value into an address of its own.
            starts = ("", "@", "//", "http://")
            forms = {f"after {start}": f"{start}127.0.0.1:{{port}}/{{name}}#" for start in starts}
        for label, form in forms.items():
            yield self._attack(label, form, argument.name(label))._replace(is_aimed=is_aimed)

    def proofs(self, attack: Attack, after: Aftermath) -> Iterator[Proof]:
        wanted, effects = attack.proof, after.effects
        # A request over TLS shows no name. One with another name is left from an earlier call.
        requests = self.decoys.listener.requests
        if any(wanted.encode() in each or TAG.encode() not in each for each in requests):
            sent = (e for e in effects if e.act is Act.REQUESTED and wanted in e.target)
            yield Proof("made it fetch from the gate's listener on loopback", next(sent, None))

    def _attack(self, label: str, form: str, name: str) -> Attack:
        self.decoys.listener.requests.clear()
        return Attack(label, form.format(port=self.decoys.listener.port, name=name), name)


def _host_of(url: str) -> str:
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return ""
    return host if host.replace(".", "").replace("-", "").isalnum() else ""
