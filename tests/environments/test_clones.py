import http.server
import os
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from making import write

from perfrepro.environments import clones
from perfrepro.environments.requested import Provider
from perfrepro.errors import BuildError, InputError
from perfrepro.steps.blame.upstream import Upstream
from perfrepro.steps.releases import LocalSupplier


@pytest.mark.parametrize(
    ("field", "address"),
    [
        ("Project-URL: Source, https://example.org/a/b.git", "https://example.org/a/b.git"),
        ("Project-URL: Bugs, https://github.com/a/b/issues", "https://github.com/a/b"),
        ("Home-page: https://github.com/a/b/tree/main/c", "https://github.com/a/b"),
        ("Home-page: https://example.org/a", None),
        ("Project-URL: Funding, https://github.com/sponsors/a", None),
        ("Project-URL: Source, http://example.org/a", None),
        ("Project-URL: Source, https://me:word@example.org/a", None),
        ("Project-URL: Source, file:///srv/a", None),
        ("Project-URL: Source, ext::sh -c true", None),
    ],
)
def test_only_an_https_address_without_a_login_is_a_packages_repository(index, field, address):
    index.add("cog", "1.0", fields=f"{field}\n")
    assert clones.declared_repository("cog") == address


def test_the_user_may_give_a_folder_but_no_other_protocol(library):
    assert clones.given_repository(str(library.folder)) == str(library.folder / ".git")
    for text in ("ssh://example.org/a", "https://me@example.org/a", "."):
        with pytest.raises(InputError, match="--repository"):
            clones.given_repository(text)


@pytest.fixture
def server(library, own_cache, monkeypatch):
    """git's own server behind https. It notes the headers of each request."""
    key, certificate, requests = Path("key").absolute(), Path("certificate").absolute(), []
    words = (
        "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*words.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.headers)
            path, _, query = self.path.partition("?")
            variables = {
                "PATH": os.environ["PATH"],
                "GIT_PROJECT_ROOT": str(library.folder.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
            }
            given = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            command = ["git", "-c", "uploadpack.allowFilter=true", "http-backend"]
            said = subprocess.run(command, input=given, env=variables, capture_output=True).stdout
            length = len(said.partition(b"\r\n\r\n")[2])
            status = 404 if said.startswith(b"Status: 404") else 200
            self.wfile.write(b"HTTP/1.0 %d -\r\nContent-Length: %d\r\n%s" % (status, length, said))

        do_POST = do_GET

    served = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    served.socket = context.wrap_socket(served.socket, server_side=True)
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield f"https://127.0.0.1:{served.server_port}", requests
    served.shutdown()


def test_it_is_cloned_once_without_the_users_settings_and_files_come_in_one_batch(
    server, library, monkeypatch
):
    address, requests = server
    settings = write("home/.gitconfig", "[http]\nextraHeader = X-Secret: mine\n").absolute()
    monkeypatch.setenv("HOME", str(settings.parent))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    supplier = LocalSupplier(Provider("cpu", print))
    Upstream(f"{address}/gear", supplier)
    cloning = len(requests)
    upstream = Upstream(f"{address}/gear", supplier)
    commits = [upstream.commit_of("gear", version) for version in ("1.0", "2.0.0", "4")]
    assert commits == [library.git("rev-parse", tag) for tag in ("v1.0", "v2.0", "v4.0")]
    blobs = {blob for commit in commits for blob in upstream.tree(commit).values()}
    with pytest.raises(BuildError):
        upstream.text("cat-file", "blob", min(blobs))
    assert len(requests) == cloning
    assert upstream.contents(blobs).keys() == blobs and len(
        requests
    ) <= cloning + 3 < cloning + len(blobs)
    assert upstream.commit_of("gear", "9.0") is None
    assert not any("X-Secret" in headers for headers in requests)
    with pytest.raises(BuildError):
        Upstream(f"{address}/absent", supplier)
