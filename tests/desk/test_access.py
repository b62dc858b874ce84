"""Signing in, and all that ends a session or refuses a request."""

import socket
import ssl
import stat

import httpx
import pytest
import trustme
from hydro_tasks.desk.listening import Listener, as_set

from hydro_tasks.records.errors import UserError
from hydro_tasks.records.people import Person, Role
from hydro_tasks.settings.project import Project, parsed
from hydro_tasks.workspace.accounts import Accounts
from hydro_tasks.workspace.backups import back_up, restore
from tests.desk import rig
from tests.desk.rig import PASSWORD
from tests.network import Network

pytestmark = pytest.mark.slow
NEW = {"new_password": "another good phrase", "new_password_again": "another good phrase"}


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    project = Network(tmp_path_factory.mktemp("empty"), "service.port = 0").project
    with rig.desk_of(project) as desk:
        yield desk


@pytest.fixture(scope="module")
def chief(empty):
    return rig.signed_in(empty, "Chief", Role.ADMINISTRATOR)


def is_in(visitor):
    return visitor.open("/account").path == "/account"


def with_the_cookie_of(visitor, desk):
    return rig.Visitor(desk.address, cookies=dict(visitor.client.cookies))


def test_the_first_link_makes_one_administrator_and_there_is_no_other_way_in(empty):
    stranger, path = rig.Visitor(empty.address), f"/join/{empty.accounts.administrator_link()}"
    form = stranger.open(path)
    weak = stranger.send(form, path, name="Ana", new_password="a" * 12, new_password_again="a" * 12)
    assert (weak.status, is_in(stranger)) == (400, False)
    assert stranger.send(form, path, name="Ana", **NEW).path == "/"
    assert stranger.open("/people").status == 200
    assert rig.Visitor(empty.address).open(path).status == 404
    file = empty.views.last.project.root / "accounts.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "$argon2id$" in file.read_text()
    assert NEW["new_password"] not in file.read_text()


def test_an_invited_person_has_no_password_until_they_choose_one(empty, chief):
    page = chief.send(chief.open("/people"), "/people", name="Omar", role="reader")
    omar = rig.Visitor(empty.address)
    assert omar.sign_in("Omar", "").status == 401
    path = "/join/" + page.text.partition("/join/")[2].split()[0]
    omar.send(omar.open(path), path, name="Chief", **NEW)
    assert "Omar · Reader" in omar.open("/account").text


def test_a_copy_of_the_cookie_dies_with_the_sign_out(empty):
    person = rig.signed_in(empty, "Leaver")
    copy = with_the_cookie_of(person, empty)
    assert is_in(copy)
    person.send(person.open("/account"), "/sign-out")
    assert not is_in(copy)


def test_a_new_password_ends_the_other_sessions(empty):
    here, there = rig.signed_in(empty, "Changer"), rig.signed_in(empty, "Changer")
    here.send(here.open("/account"), "/account/password", password="not the password", **NEW)
    assert is_in(there)
    here.send(here.open("/account"), "/account/password", password=PASSWORD, **NEW)
    assert (is_in(here), is_in(there)) == (True, False)
    assert there.sign_in("Changer").status == 401


@pytest.mark.parametrize("action", ["remove", "reset", "rights"])
def test_what_an_administrator_does_to_an_account_ends_its_sessions(empty, chief, action):
    person = rig.signed_in(empty, name := f"To {action}")
    chief.send(chief.open("/people"), f"/people/{action}", {"name": name}, role="reader")
    assert not is_in(person)


def test_an_administrator_is_never_limited_and_cannot_remove_themselves(empty, chief):
    people = chief.open("/people")
    limited = chief.send(people, "/people", name="Half", role="administrator", group="North")
    assert "cannot be limited" in limited.text
    chief.post("/people/remove", people.form("/people") | {"name": " CHIEF "})
    assert is_in(chief)


def test_guesses_are_slowed_down_even_once_one_is_right(empty):
    rig.account(empty, "Guessed")
    guesser = rig.Visitor(empty.address)
    tried = [guesser.sign_in(name, "a wrong guess").status for name in ["Guessed", "guessed "] * 3]
    assert tried == [401] * 5 + [429]
    assert (guesser.sign_in("Guessed").status, is_in(guesser)) == (429, False)
    assert is_in(rig.signed_in(empty, "Bystander"))


@pytest.mark.parametrize(
    ("fields", "headers"),
    [
        ({"token": []}, {}),
        ({"token": "guessed"}, {}),
        ({}, {"Origin": "http://127.0.0.1:1"}),
        ({}, {"Origin": "null"}),
        ({}, {"Sec-Fetch-Site": "same-site"}),
    ],
)
def test_a_forged_form_changes_nothing(empty, chief, fields, headers):
    sent = chief.open("/people").form("/people") | {"name": "Forged", "role": "editor"} | fields
    assert chief.client.post("/people", data=sent, headers=headers).status_code == 403
    assert empty.accounts.named("Forged") is None


def test_a_foreign_host_is_refused_and_no_link_leads_away(empty, chief):
    assert chief.client.get("/", headers={"Host": "rebound.example"}).status_code == 400
    for then in ("//elsewhere.example", "https://elsewhere.example", "/\\elsewhere.example"):
        answer = chief.client.get("/sign-in", params={"then": then}, follow_redirects=False)
        assert answer.headers["location"] == "/"
    headers = chief.open("/account").response.headers
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


def test_a_body_past_the_limit_is_refused_before_it_is_read(empty, chief):
    cookie = "; ".join(f"{name}={value}" for name, value in chief.client.cookies.items())
    head = (
        f"POST /deliver HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {cookie}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 300000000\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", httpx.URL(empty.address).port), 10) as line:
        line.sendall(head.encode())
        assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_the_owners_link_signs_in_once(empty):
    path = f"/enter/{empty.sessions.owners_link(Person('Owner', Role.ADMINISTRATOR))}"
    first, second = rig.Visitor(empty.address), rig.Visitor(empty.address)
    assert (first.open(path).path, second.open(path).status) == ("/", 404)
    assert (is_in(first), is_in(second)) == (True, False)


def test_accounts_survive_a_restore_but_sessions_links_and_old_passwords_do_not(tmp_path):
    project = Network(tmp_path / "project", "service.port = 0").project
    with rig.desk_of(project) as desk:
        ana = rig.signed_in(desk, "Ana")
        for name in ("Omar", "Gone"):
            rig.account(desk, name)
        token = desk.accounts.add(Person("Invited", Role.READER))
        backup = back_up(project)
        desk.accounts.change_password("Omar", NEW["new_password"])
        desk.accounts.remove("Gone")
        restore(project.root, backup)
        assert not is_in(ana)
        assert desk.accounts.link(token) is None
        tried = {
            name: rig.Visitor(desk.address).sign_in(name).status for name in ("Ana", "Omar", "Gone")
        }
        assert tried == {"Ana": 200, "Omar": 401, "Gone": 401}
    restore(tmp_path / "elsewhere", backup)
    assert Accounts(tmp_path / "elsewhere").verified("Gone", PASSWORD)
    for path in (backup, tmp_path / "elsewhere" / "accounts.json"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "more",
    ["", 'url = "https://wells.example.org"', 'proxies = ["10.0.0.5"]', 'certificate = "no.pem"'],
)
def test_it_listens_beyond_this_machine_only_with_tls_or_a_proxy(tmp_path, more):
    with pytest.raises(UserError, match=r"desk\.certificate"):
        as_set(Project(tmp_path, parsed(f'[desk]\nhost = "0.0.0.0"\nport = 0\n{more}')))


def test_behind_a_proxy_nobody_else_is_served():
    listener = Listener(None, "https://wells.example.org", proxies=("10.0.0.0/30",))
    assert [listener.admits(a) for a in ("10.0.0.2", "127.0.0.1", "10.0.0.9")] == [
        True,
        True,
        False,
    ]


def test_by_default_it_is_on_loopback_and_gives_way_to_another_project(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with as_set(Project(tmp_path, parsed(f"service.port = {port - 1}"))).socket as own:
            host, other = own.getsockname()
    assert (host, other != port) == ("127.0.0.1", True)


def test_a_page_does_not_wait_for_its_headers_to_be_acknowledged(tmp_path):
    with (
        as_set(Project(tmp_path, parsed("service.port = 0"))).socket as own,
        socket.create_connection(own.getsockname()),
        own.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_with_a_certificate_it_speaks_tls_and_its_cookie_does_too(tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "d.pem"
    )
    with rig.desk_of(Network(tmp_path, '[desk]\nport = 0\ncertificate = "d.pem"').project) as desk:
        rig.account(desk, "Ana")
        ana = rig.Visitor(desk.address, verify=trusting)
        assert ana.sign_in("Ana").response.url.scheme == "https"
    [cookie] = ana.client.cookies.jar
    assert (cookie.secure, cookie.has_nonstandard_attr("httponly")) == (True, True)
