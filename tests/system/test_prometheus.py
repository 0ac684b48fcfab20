"""Debian's prometheus and node_exporter, on loopback. The leak is made up, in a copied tree."""

import json
import re
import socket
import subprocess
import urllib.request
from pathlib import Path

from tests.support import ZHTOP, eventually, put

DEPLOY = Path(__file__).parents[2] / "deploy"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_the_rules():
    done = subprocess.run(["promtool", "test", "rules", "alerts.test.yml"], cwd=DEPLOY, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_leak_is_scraped_and_the_alert_fires(spawn, capture, tmp_path):
    tree, exporter, server, dying = capture("6.12-v2-8"), free_port(), free_port(), [600]

    def leak():
        dying[0] += 1
        put(tree, {"sys/fs/cgroup/cgroup.stat": f"nr_subsys_memory 17\nnr_dying_subsys_memory {dying[0]}\n"})

    def firing():
        leak()
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://127.0.0.1:{server}/api/v1/alerts"
            ) as reply:
                return [a["labels"]["alertname"] for a in json.load(reply)["data"]["alerts"] if a["state"] == "firing"]
        except OSError:  # not listening yet
            return []

    leak()
    scrape = {"job_name": "node", "static_configs": [{"targets": [f"127.0.0.1:{exporter}"]}]}
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["alerts.yml"],
        "scrape_configs": [scrape],
    }
    # The shipped rules, with only their waiting time cut.
    rules = re.sub(r"for: \w+", "for: 3s", (DEPLOY / "alerts.yml").read_text())
    put(tmp_path, {"prometheus.yml": json.dumps(config), "alerts.yml": rules})
    spawn(*ZHTOP, "record", tmp_path / "a.zht", "--root", tree, "--metrics-file", tmp_path / "zhtop.prom")
    only_textfile = (
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={tmp_path}",
    )
    spawn("prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{exporter}", *only_textfile)
    storage = f"--storage.tsdb.path={tmp_path}/data"
    spawn("prometheus", f"--web.listen-address=127.0.0.1:{server}", f"--config.file={tmp_path}/prometheus.yml", storage)
    assert eventually(firing, 120) == ["MemcgLeak"]
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=(tmp_path / "zhtop.prom").read_bytes(), capture_output=True
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")
