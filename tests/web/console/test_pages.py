"""The front end's own files."""

import re

from support.gateways import served


def test_the_consoles_files_are_served_and_no_others():
    with served() as site:
        nobody = site.client()
        page = nobody.get("/")
        assert "default-src 'none'" in page.headers["content-security-policy"]
        for path in re.findall(r'(?:href|src)="([^"]+)"', page.text):
            tag = nobody.get(path).raise_for_status().headers["etag"]
            assert path.startswith("static/") and nobody.get(path, headers={"if-none-match": tag}).status_code == 304
        for path in ("..%2Fpages.py", "%2Fetc%2Fpasswd", "vendor", "%00"):
            assert nobody.get(f"/static/{path}").status_code == 404
