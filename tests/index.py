"""A package index on this machine, with small real wheels."""

import hashlib
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO


def wheel(name, version, code, requires, tag, more=None, fields=""):
    folder, content = f"{name}-{version}.dist-info", BytesIO()
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires) + fields
    files = {
        **({} if code is None else {f"{name}.py": f"__version__ = {version!r}\n{code}\n"}),
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{folder}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        **(more or {}),
    }
    files[f"{folder}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{folder}/RECORD"))
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return content.getvalue()


class Index:
    """Serves PyPI's JSON under /simple, and plain pages like PyTorch's elsewhere."""

    def __init__(self):
        self.pages, self.files, self.damage = {}, {}, None
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                kind, body = index.answer(self.path.replace("%2B", "+"))
                self.send_response(200 if body else 404)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                if self.command == "GET":
                    damaged = index.damage and self.path.endswith(".whl")
                    self.wfile.write(index.damage(body) if damaged else body)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def add(
        self,
        name,
        version,
        day="2024-01-01",
        code="",
        requires=(),
        under="simple",
        tag="py3-none-any",
        files=None,
        fields="",
    ):
        file, content = (
            f"{name}-{version}-{tag}.whl",
            wheel(name, version, code, requires, tag, files, fields),
        )
        self.files[f"/files/{file}"] = content
        entry = {
            "filename": file,
            "url": f"/files/{file}",
            "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
            "size": len(content),
            "upload-time": f"{day}T12:00:00Z",
        }
        self.pages.setdefault(f"/{under}/{name.replace('_', '-')}/", []).append(entry)

    def answer(self, path):
        if path not in self.pages:
            return "application/octet-stream", self.files.get(path, b"")
        if path.startswith("/simple/"):
            page = {"meta": {"api-version": "1.1"}, "name": path[8:-1], "files": self.pages[path]}
            return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()
        links = (f'<a href="{one["url"]}">{one["filename"]}</a>' for one in self.pages[path])
        return "text/html", "".join(links).encode()
