"""A session as a test."""

import io
import zipfile

import pytest
from support.consoles import PDF, add_accounts
from support.gateways import say, served

from roundel.extend import home
from roundel.testing import call


def test_the_downloaded_test_passes_until_the_agent_changes(tmp_path):
    home().mkdir()
    (home() / "roundel.toml").write_text('[agents.main]\nprompt = "Be brief."\n')
    script = [call("remember", fact="Ann likes revenue"), call("open_document", file=PDF, page=2), "It is there."]
    with served([*script, "Again."], {"agents": {"main": {"prompt": "Be brief."}}}) as site:
        add_accounts(site)
        ann = site.client("Ann", collections=["close"])
        assert [say(ann, "a", "revenue", collection="close")["stop"] for _ in "12"] == ["answer", "answer"]
        assert any(getattr(m, "note", "") == "memory" for m in site.gateway.sessions.messages("a"))
        zipfile.ZipFile(io.BytesIO(site.owner.get("/api/sessions/a/test").content)).extractall(tmp_path)
    test = {"__file__": str(tmp_path / "test_a.py")}
    exec((tmp_path / "test_a.py").read_text(), test)
    test["test_a"](tmp_path)
    (home() / "roundel.toml").write_text('[agents.main]\nprompt = "Be long."\n')
    with pytest.raises(AssertionError, match="the system prompt differs"):
        test["test_a"](tmp_path)
