"""A session as one HTML file."""

import json
import re

from support.helpers import add, roundel, run_python

from roundel import Agent
from roundel.testing import ScriptedModel, call


def test_the_command_writes_the_page_with_no_extra(tmp_path):
    store = str(tmp_path / "s.db")
    Agent(ScriptedModel([call("add", a=1, b=2), "</script>3"]), [add], store=store).run("Add.", session="<a>")
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["starlette", "uvicorn", "cronsim", "numpy", "jinja2", "genai_prices"]))
        from roundel.cli.main import main
        main()
    """
    done = run_python(code, "sessions", "show", "<a>", "--html", "--store", store)
    story = json.loads(re.search(r'id="data">(.*?)</script>', done.out)[1])["story"]
    assert (done.code, story["turns"][0]["answer"]) == (0, "</script>3") and "<title>&lt;a&gt;" in done.out
    assert "not both" in roundel("sessions", "show", "<a>", "--html", "--json", "--store", store, code=2).stdout
