"""The Grafana dashboard's queries, and a Prometheus on loopback to put them to."""

import contextlib
import http.server
import json
import re
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from cluster import wait_until

DASHBOARD = Path(__file__).resolve().parents[2] / "contrib/grafana-dashboard.json"
VARIABLES = {"$queue": ".*", "$flavor": ".*", "$resource": "gres/gpu", "$__rate_interval": "1m"}


def queries_of_dashboard():
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    return [re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query) for query in queries]


@contextlib.contextmanager
def serving(path):
    """Stands in for node_exporter, and gives its port."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(path.read_bytes() if path.exists() else b"")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextlib.contextmanager
def prometheus_scraping(path):
    """Gives a function from a query to its result."""
    with serving(path) as port, tempfile.TemporaryDirectory() as folder:
        job = {
            "job_name": "node",
            "scrape_interval": "1s",
            "static_configs": [{"targets": [f"127.0.0.1:{port}"]}],
        }
        config, log = Path(folder, "config.yml"), Path(folder, "log")
        config.write_text(json.dumps({"scrape_configs": [job]}))
        options = [
            f"--config.file={config}",
            f"--storage.tsdb.path={folder}/data",
            "--web.listen-address=127.0.0.1:0",
        ]
        with log.open("w") as errors, subprocess.Popen(["prometheus", *options], stderr=errors) as server:
            try:
                wait_until(lambda: "ready to receive" in log.read_text(), "Prometheus to start", 60)
                ready = wait_until(lambda: re.search(r"127\.0\.0\.1:[1-9]\d*", log.read_text()), "its port")

                def answer(query):
                    url = f"http://{ready[0]}/api/v1/query?{urlencode({'query': query})}"
                    with build_opener(ProxyHandler({})).open(url) as reply:
                        return json.load(reply)["data"]["result"]

                yield answer
            finally:
                server.kill()
