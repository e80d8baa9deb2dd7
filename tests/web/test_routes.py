import json

import psutil
import pytest


def code_of(link):
    return link.rpartition("code=")[2]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_it_listens_on_loopback_only(server):
    connections = psutil.Process(server.process.pid).net_connections()
    listening = [tuple(each.laddr) for each in connections if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]


def test_token_host_origin_and_content_type_are_checked(server):
    for headers, status in [
        ({"Authorization": ""}, 401),
        (bearer("wrong"), 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Host": f"127.0.0.1.example:{server.port}"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 403),
    ]:
        for path in ("/api/add", "/hook", "/api/stop"):
            body = {"text": "x", "prompt": "/idea x"}
            response = server.http.post(path, json=body, headers=bearer(server.token) | headers)
            assert (response.status_code, response.json()["ok"]) == (status, False), headers
    assert server.http.get("/", headers={"Host": "rebound.example"}).status_code == 403
    assert server.call("ls")["ideas"] == []


def test_serve_hosts_admits_a_proxys_name(sandbox, server):
    sandbox.run("config", "serve_hosts", "ideas.example, other.example")
    headers = {"Host": "ideas.example", "Origin": "https://ideas.example"}
    for token, status in [(server.call("tokens", new="phone")["token"], 200), (server.token, 401)]:
        assert (
            server.http.post("/api/ls", json={}, headers=headers | bearer(token)).status_code
            == status
        )


def test_pages_hold_no_secret_and_cannot_be_framed_or_left(sandbox, server):
    for path in ("/", "/index.html", "/capture", "/api/ping"):
        response = server.http.get(path)
        seen = response.text + str(response.headers)
        assert response.status_code == 200
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
        assert not any(secret in seen for secret in (server.token, sandbox.owner()["proof"]))
        assert "set-cookie" not in response.headers
    assert server.http.get("/static/%2e%2e/pyproject.toml").status_code == 404


def test_a_link_logs_in_once_until_browsers_are_logged_out(sandbox, server):
    code = code_of(sandbox.json("web")["url"])
    token = server.http.post("/api/login", json={"code": code}).json()["token"]
    assert server.http.post("/api/login", json={"code": code}).status_code == 401
    assert token not in (sandbox.home / "browser-tokens").read_text()

    sandbox.run("quit")
    server = sandbox.serve()
    assert server.http.post("/api/ls", json={}, headers=bearer(token)).status_code == 200
    sandbox.run("web", "off")
    server.process.wait()
    assert sandbox.serve().http.post("/api/ls", json={}, headers=bearer(token)).status_code == 401


def test_the_script_token_works_until_it_is_renewed(sandbox, server):
    given = sandbox.json("token")
    assert given["url"] == server.url
    assert sandbox.run("token").stdout == given["token"] + "\n"
    assert server.http.post("/api/ls", json={}, headers=bearer(given["token"])).status_code == 200
    sandbox.run("token", "--renew")
    assert server.http.post("/api/ls", json={}, headers=bearer(given["token"])).status_code == 401


def test_the_node_plugins_routes_keep_their_shapes(server):
    assert server.http.get("/api/ping").json()["app"] == "ideamine"
    assert server.call("add", text="one")["message"].startswith("💡 Saved #1")
    assert "→ done" in server.call("update", id=1, status="done", note="n", model="opus")["message"]
    assert "Removed #1" in server.call("rm", ids=["#1"])["message"]
    assert server.call("stop")["ok"]
    assert server.process.wait(30) == 0


def test_bad_requests_get_a_clear_refusal(server):
    headers = bearer(server.token) | {"Content-Type": "application/json"}
    for operation, body, status, cause in [
        ("add", b"{", 400, "not valid JSON"),
        ("add", b"[]", 400, "JSON object"),
        ("add", b"[" * 100_000, 400, "nested too deeply"),
        ("add", b"{}", 400, "needs some text"),
        ("find", b"{}", 400, "query is required"),
        ("add", b'{"text": 5}', 400, "text should be text"),
        ("add", b'{"text": "x", "caller": {"change_id": "../../x/y"}}', 400, "change_id"),
        ("add", b'{"text": "x", "caller": 5}', 400, "In caller"),
        ("add", b'{"text": "%s"}' % (b"x" * 2**21), 413, "2 MiB"),
        ("rm", b'{"ids": [true]}', 400, "ids"),
        ("cat", b'{"ids": [7]}', 404, "No idea #7"),
        ("nothing", b"{}", 404, "no operation"),
    ]:
        response = server.http.post(f"/api/{operation}", content=body, headers=headers)
        assert (response.status_code, cause in response.json()["error"]) == (status, True), cause


@pytest.mark.parametrize("text", ["half an emoji \ud83d", "nul \0 inside"])
def test_text_that_sqlite_would_choke_on_is_saved(server, text):
    headers = bearer(server.token) | {"Content-Type": "application/json"}
    body = json.dumps({"text": text, "caller": {"folder": text}})
    assert server.http.post("/api/add", content=body, headers=headers).json()["ok"]
    assert server.call("find", query=text[:3])["total"] == 1
