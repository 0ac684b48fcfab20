import os
import re
import subprocess

from tests import scripted
from tests.export.test_reports import hostile
from tests.support import zhtop


def test_hostile_names_are_text_in_a_real_browser(tmp_path):
    zhtop("report", scripted.write(tmp_path / "evil.zht", hostile()), "-o", tmp_path / "page.html")
    flags = [
        "--headless",
        "--disable-gpu",
        f"--user-data-dir={tmp_path}/profile",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    offline = ["unshare", "--net"]  # the browser looks up its maker's hosts at each start
    dom = subprocess.run(
        [*offline, "chromium", *flags, "--dump-dom", f"file://{tmp_path}/page.html"], capture_output=True, text=True
    ).stdout
    assert "zhtop report: &lt;script&gt;x()&lt;/script&gt;" in dom
    assert {"rect", "path", "table"} <= (tags := set(re.findall(r"<(\w+)", dom)))
    assert not tags & {"script", "a", "img", "link", "iframe"}
