"""Tokens and cookies."""

from support.gateways import served


def test_a_cookie_needs_its_header_and_ends_with_the_token():
    with served() as site:
        browser = site.client()
        token = site.gateway.people.issue("Ann Lée", "reviewer")
        assert browser.post("/api/sign-in", json={"token": "wrong"}).status_code == 401
        response = browser.post("/api/sign-in", json={"token": token})
        assert token not in response.headers["set-cookie"] and "HttpOnly" in response.headers["set-cookie"]
        csrf = {"x-roundel-csrf": response.json()["csrf"]}
        assert browser.get("/api/me").status_code == site.client().get("/api/me", headers=csrf).status_code == 401
        assert browser.get("/api/me", headers=csrf).json()["name"] == "Ann Lée"
        site.gateway.people.revoke("ann lée")
        assert browser.get("/api/me", headers=csrf).status_code == 401
