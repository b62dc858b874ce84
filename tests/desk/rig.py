"""A desk on loopback, and people who use it through its forms, with no browser."""

import threading
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx
from hydro_tasks.desk.listening import as_set
from hydro_tasks.desk.server import serving

from hydro_tasks.records.people import Person, Role

PASSWORD = "three unrelated words"


class Page(HTMLParser):
    """Its text, its links, and the hidden fields of its forms."""

    def __init__(self, response):
        super().__init__()
        self.response, self.status, self.path = response, response.status_code, response.url.path
        self.forms, self.links, self._texts = [], [], []
        if response.headers.get("content-type", "").startswith("text/html"):
            self.feed(response.text)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action"), {}))
        elif tag == "input" and given.get("type") == "hidden":
            self.forms[-1][1].setdefault(given["name"], []).append(given["value"])
        elif tag == "a":
            self.links.append(given["href"])

    def handle_data(self, data):
        self._texts.append(data)

    def __repr__(self):
        return self.text

    def form(self, action, **having):
        """The first that is sent there, and has these hidden values."""
        for own, fields in self.forms:
            if own == action and all(fields.get(k) == [v] for k, v in having.items()):
                return fields
        raise AssertionError(f"No form for {action} in: {self.text}")


class Visitor:
    def __init__(self, address, **options):
        self.client = httpx.Client(
            base_url=address, follow_redirects=True, trust_env=False, timeout=120, **options
        )

    def _awaited(self, response):
        while response.status_code == 202:
            threading.Event().wait(0.1)
            response = self.client.get(response.url)
        return Page(response)

    def open(self, path, **query):
        return self._awaited(self.client.get(path, params=query or None))

    def post(self, action, fields, files=None):
        return self._awaited(self.client.post(action, data=fields, files=files))

    def send(self, page, path, having=None, files=None, **fields):
        """Fill in one of a page's forms."""
        return self.post(path, page.form(path, **having or {}) | fields, files)

    def sign_in(self, name, password=PASSWORD):
        return self.send(self.open("/sign-in"), "/sign-in", name=name, password=password)

    def upload(self, name, content):
        return self.send(self.open("/deliver"), "/deliver", files={"file": (name, content)})


@contextmanager
def desk_of(project, starts_runs=False):
    """Unless it `starts_runs`, those that it asks for are only counted, in `runs_asked_for`."""
    with serving(project, listener := as_set(project)) as (desk, server):
        desk.runs_asked_for = []
        if not starts_runs:
            desk.runner.request = lambda: desk.runs_asked_for.append(1)
        thread = threading.Thread(target=server.run, args=[[listener.socket]], daemon=True)
        thread.start()
        try:
            yield desk
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def account(desk, name, role=Role.EDITOR, groups=()):
    desk.accounts.join(desk.accounts.add(Person(name, role, tuple(groups))), "", PASSWORD)


def signed_in(desk, name, role=Role.EDITOR, groups=()):
    if not desk.accounts.named(name):
        account(desk, name, role, groups)
    visitor = Visitor(desk.address)
    assert visitor.sign_in(name).path == "/"
    return visitor
