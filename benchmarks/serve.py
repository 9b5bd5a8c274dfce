"""Time `biotope serve` on a built project of the keys workload. It needs Linux, to read the peak of memory.

    python benchmarks/make_workload.py keys FOLDER --rows 10000000 && (cd FOLDER && biotope build)
    python benchmarks/serve.py FOLDER

A page is every request that the browser makes to draw a node, one after the other. No node or text is asked for twice,
except the hubs: the organisms, which have a fifth of the genes each.
"""

from __future__ import annotations

import argparse
import http.client
import json
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from timing import BIOTOPE

import biotope

CLIENTS = 20


class Client:
    def __init__(self, port: int) -> None:
        self.port = port

    def ask(self, call: str, body: object = None, **parameters: object) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            method, text = ("POST", json.dumps(body)) if body else ("GET", None)
            connection.request(
                method, f"/api/{call}?{urlencode(parameters)}", text, {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            if response.status != 200:
                raise SystemExit(f"/api/{call} gave {response.status}: {response.read().decode()}")
            return json.load(response)

    def search(self, text: str) -> None:
        self.ask("search", q=text)

    def page(self, node_id: str) -> None:
        self.ask("graph")
        self.ask("node", id=node_id)
        for group in self.ask("neighbours", id=node_id, limit=0)["groups"]:
            self.ask("neighbours", id=node_id, relation=group["relation"], direction=group["direction"], limit=10)
        self.ask("picture", {"id": node_id})


def milliseconds(work: Callable[[str], None], argument: str) -> float:
    start = time.perf_counter()
    work(argument)
    return 1000 * (time.perf_counter() - start)


def report(name: str, times: Iterable[float]) -> None:
    times = list(times)
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name:32}{len(times):6}{statistics.median(times):11.0f}{p95:9.0f}{max(times):9.0f}", flush=True)


def measure(client: Client, genes: list[dict[str, str]], hubs: list[str]) -> None:
    alone, together = genes[: len(genes) // 2], genes[len(genes) // 2 :]
    searches = {
        "search: id": [gene["id"] for gene in alone],
        "search: symbol": [gene["symbol"] for gene in alone],
        "search: start of a name": [gene["name"][: 1 + number % 12] for number, gene in enumerate(alone)],
        "search: words of a name": [" ".join(gene["name"].split()[2:4]) for gene in alone],
        "search: no match": [f"nothing{number}" for number in range(len(alone))],
    }
    print(f"{'':32}{'runs':>6}{'median ms':>11}{'95% ms':>9}{'most ms':>9}")
    for name, texts in searches.items():
        report(name, (milliseconds(client.search, text) for text in texts))
    report("page of a gene", (milliseconds(client.page, gene["id"]) for gene in alone))
    report("page of a hub", (milliseconds(client.page, hub) for hub in hubs * 2))
    visits = [visit for gene in together for visit in ((client.search, gene["symbol"]), (client.page, gene["id"]))]
    with ThreadPoolExecutor(CLIENTS) as pool:
        report(f"either, with {CLIENTS} clients", pool.map(lambda visit: milliseconds(*visit), visits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=60, help="of each kind of request")
    options = parser.parse_args()
    with biotope.Graph(options.folder) as graph:
        sample = (
            "SELECT id, symbol, name FROM gene WHERE symbol IS NOT NULL AND name IS NOT NULL ORDER BY hash(id) LIMIT $n"
        )
        genes = graph.query(sample, {"n": 2 * options.runs}).to_pylist()
        hubs = graph.nodes("organism")["id"].to_pylist()
    start = time.perf_counter()
    with subprocess.Popen(
        [*BIOTOPE, "serve", "--port", "0"], cwd=options.folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            client = Client(int(re.findall(r":(\d+)/", server.stdout.readline())[0]))
            client.ask("overview")
            print(f"The overview came after {time.perf_counter() - start:.1f} s.")
            client.search("first")
            print(f"The first search, which waits for the index, came after {time.perf_counter() - start:.1f} s.")
            measure(client, genes, hubs)
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]
            print(f"No request failed. The server's peak was {int(peak) * 1024 / 1e6:.0f} MB.")
        finally:
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
