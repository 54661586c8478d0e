"""Compares `dureader serve`, asked by eight clients on loopback, with the library. Linux only.

    python benchmarks/ask/serve.py RECORDS... [--requests 5000]

The two take turns at the same questions over the records' documents, so that a busy moment does
not fall on one of them alone. The library gets every fifth question.
"""

import argparse
import http.client
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from dureader import Collection
from dureader.devices.runtime import reuse_freed_memory
from dureader.files.parallel import chunked
from indexing import questions_and_texts, write_files

CLIENTS, TURN = 8, 100  # a turn's requests


def memory(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])


def status_of(address: str, question: str) -> int:
    connection = http.client.HTTPConnection(address, timeout=120)
    connection.request("POST", "/ask", json.dumps({"question": question}))
    with connection.getresponse() as reply:
        reply.read()
        return reply.status


def compare(folder: Path, questions: list[str], address: str, pid: int) -> None:
    collection, failed, sizes = Collection(folder), 0, []
    collection.ask(questions[0])
    status_of(address, questions[0])
    served, direct = 0.0, []
    for turn in chunked(questions, TURN):
        began = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as clients:
            statuses = clients.map(partial(status_of, address), turn)
            failed += sum(status != 200 for status in statuses)
        served += (time.perf_counter() - began) / len(questions)
        for question in turn[::5]:
            began = time.perf_counter()
            collection.ask(question)
            direct.append(time.perf_counter() - began)
        sizes.append(f"{memory(pid) / 1e6:.0f}")
    print(f"{len(questions)} requests, {failed} failed")
    print(f"{1 / served:.1f} questions/s, {statistics.mean(direct) / served:.0%} of the library's")
    print(f"MB every ten turns, up to the last: {', '.join(reversed(sizes[::-10]))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("records", nargs="+", metavar="RECORDS")
    parser.add_argument("--requests", type=int, default=5000, help="default: 5000")
    args = parser.parse_args()
    reuse_freed_memory()
    questions, texts = questions_and_texts(args.records)
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"] = work
        size = sum(len(text.encode()) for text in texts) / 1e6
        folder = write_files(Path(work, "files"), texts, size)
        command = [sys.executable, "-m", "dureader", "serve", str(folder), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().split("http://")[1].strip()
                asked = list(itertools.islice(itertools.cycle(questions), args.requests))
                compare(folder, asked, address, server.pid)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
