"""An OpenAI-compatible server on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "a-key-for-the-model"


def completion(content, ending="stop", **more):
    text = content if isinstance(content, str | None) else json.dumps(content)
    message = {"role": "assistant", "content": text, **more}
    return 200, {}, {"choices": [{"index": 0, "message": message, "finish_reason": ending}]}


class ChatServer:
    """Gives its `answers` in turn: a status, headers and a body; or None, to stay silent."""

    def __init__(self):
        self.answers, self.requests, self.closed = [], [], threading.Event()
        chat = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                chat.requests.append((self.path, dict(self.headers), sent))
                if (answer := chat.answers.pop(0)) is None:
                    chat.closed.wait()
                    return
                status, headers, data = answer
                body = data if isinstance(data, bytes) else json.dumps(data).encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/{id(self)}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def told(self, request=-1):
        return self.requests[request][2]["messages"][-1]["content"]
