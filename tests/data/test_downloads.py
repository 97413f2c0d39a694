"""Downloads, from a server on loopback."""

import hashlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from fairml.data import load
from fairml.errors import FairMLError
from fairml.spec import Dataset, Source

BODY = b"g,n\na,1\nb,2\n"
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(404 if "absent" in self.path else 200)
        body = {"/page.csv": b"<!DOCTYPE html>\n<p>Sign in", "/void.csv": b""}.get(self.path, BODY)
        self.send_header("Content-Length", str(len(body) + 50 * ("cut" in self.path)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FAIRML_DATA", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fetch(server, name, sha256=None):
    url = f"http://127.0.0.1:{server.server_port}/{name}"
    return load(Dataset(name="d", sources=[Source(url, sha256=sha256)]))


def test_a_file_is_downloaded_once_and_again_when_its_copy_is_damaged(server):
    copy = fetch(server, "rows.csv", SHA256).files[0].path
    assert (len(fetch(server, "rows.csv", SHA256)), server.requests) == (2, 1)
    copy.write_text("g,n\na,1\n")
    assert (len(fetch(server, "rows.csv", SHA256)), server.requests) == (2, 2)


@pytest.mark.parametrize(
    ("name", "sha256", "message"),
    [
        ("rows.csv", "0" * 64, "does not have the SHA-256"),
        ("page.csv", None, "gave a web page"),
        ("void.csv", None, "gave an empty file"),
        ("cut.csv", None, "could not be downloaded"),
        ("absent.csv", None, "404.*put it as absent.csv in the folder that FAIRML_DATA names"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, name, sha256, message):
    with pytest.raises(FairMLError, match=message):
        fetch(server, name, sha256)
    assert list((tmp_path / "cache" / "data").iterdir()) == []


def test_fairml_data_comes_first_and_is_checked(server, write, monkeypatch):
    monkeypatch.setenv("FAIRML_DATA", str(write("g,n\na,1\n", "own/rows.csv").parent))
    assert len(fetch(server, "deep/rows.csv?raw=1")) == 1
    with pytest.raises(FairMLError, match="is not the file that the model expects"):
        fetch(server, "rows.csv", SHA256)
    assert server.requests == 0


def test_an_address_cannot_steer_the_copy_out_of_the_cache(server, tmp_path):
    path = fetch(server, "..%2F..%2Frows.csv").files[0].path
    assert path.parent.parent == tmp_path / "cache" / "data"
