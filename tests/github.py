"""GitHub's API for one issue, on this machine."""

from urllib.parse import parse_qs, urlsplit

from serving import Replying, serve

ADDRESS = "https://github.com/some/project/issues/7"


class GitHub:
    """Gives two comments a page. `refusals` are answered first: a status, headers and a message."""

    def __init__(self):
        self.title, self.body, self.comments = "A title", "A text", []
        self.refusals, self.requests, self.elsewhere = [], [], None
        self.issue, self.others = {}, {}  # more keys of it, and the answers at other paths
        github = self

        class Handler(Replying):
            def do_GET(self):
                github.requests.append((self.path, dict(self.headers)))
                self.reply(*github.answer(self.path))

        self.server, self.url = serve(Handler)

    def answer(self, address):
        if self.refusals:
            return self.refusals.pop(0)
        path, query = urlsplit(address)[2:4]
        if path in self.others:
            return self.others[path]
        if path.endswith("/issues/7"):
            dated = {"created_at": "2024-12-01T00:00:00Z", "html_url": ADDRESS}
            about = {"title": self.title, "body": self.body, "comments": len(self.comments)}
            return 200, {}, about | dated | {"user": {"login": "ann"}} | self.issue
        if not path.endswith("/issues/7/comments"):
            return 404, {}, {"message": "Not Found"}
        page = int(parse_qs(query).get("page", ["1"])[0])
        following = f"{self.elsewhere or self.url}/repositories/1/issues/7/comments?page={page + 1}"
        link = {"Link": f'<{following}>; rel="next"'} if self.comments[2 * page :] else {}
        posts = [{"body": one} if isinstance(one, str) else one for one in self.comments]
        return 200, link, posts[2 * page - 2 : 2 * page]
