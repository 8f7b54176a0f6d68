"""Small packages for installs: wheels, a build backend, and an index on loopback."""

import hashlib
import zipfile
from base64 import b64encode

from tests.support.servers import Answer, FakeServer

# Like real backends, it litters the folder that it builds in.
BACKEND = """
    import os, pathlib, zipfile
    def build_wheel(folder, *arguments, editable=False, **options):
        name = pathlib.Path("name").read_text()
        os.makedirs("build", exist_ok=True)
        with zipfile.ZipFile(f"{folder}/{name}-1-py3-none-any.whl", "w") as wheel:
            if editable:
                wheel.writestr(f"{name}.pth", os.path.abspath("lib"))
            else:
                wheel.write(f"lib/{name}.py", f"{name}.py")
            info = f"{name}-1.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
            wheel.writestr(f"{info}/RECORD", "")
        return f"{name}-1-py3-none-any.whl"
    def build_editable(folder, *arguments, **options):
        return build_wheel(folder, editable=True)
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def make_wheel(folder, name, version, more="Provides-Extra: fast"):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", f"VERSION = '{version}'")
        wheel.writestr(
            f"{info}/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}",
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


def package_index(folder, tls=None, login=None):
    """Serves the folder's wheels. Its `url` is the index's, and a login is `user:password`."""

    def link(wheel):
        checksum = hashlib.sha256(wheel.read_bytes()).hexdigest()
        return f'<a href="/{wheel.name}#sha256={checksum}">{wheel.name}</a>'

    def respond(call):
        if login and call.headers["Authorization"] != f"Basic {b64encode(login.encode()).decode()}":
            return Answer("", 401)
        name = call.path.strip("/")
        if name.endswith(".whl"):
            return Answer((folder / name).read_bytes(), content_type="application/zip")
        links = "".join(map(link, folder.glob(f"{name}-*.whl")))
        return Answer(links, 200 if links else 404, "text/html")

    server = FakeServer(respond, tls)

    class Handler(server.RequestHandlerClass):
        def do_HEAD(self):
            """uv asks whether it can read part of a wheel, and takes this for a no."""
            self.send_error(405)

    server.RequestHandlerClass = Handler
    return server
