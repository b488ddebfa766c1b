"""An OpenAI-compatible server on this machine."""

import json
import threading

from serving import Replying, serve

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

        class Handler(Replying):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                chat.requests.append((self.path, dict(self.headers), sent))
                if (answer := chat.answers.pop(0)) is None:
                    chat.closed.wait()
                    return
                self.reply(*answer)

        self.server, root = serve(Handler)
        self.url = f"{root}/{id(self)}/v1"

    def told(self, request=-1):
        return self.requests[request][2]["messages"][-1]["content"]
