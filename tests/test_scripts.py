import hashlib
import io
import json
import os
import re
import shlex
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import ablate
from helpers import ROOT, SAMPLE, TINY, read_lines, shell, write_lines
from tiny_encoder import write_encoder

ON_CPU = "--use_gpu", "false"
ZIP = "dureader_preprocessed.zip"


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, first))
        if (data := self.server.files.get(self.path[1:])) is None:
            return self.send_error(404)
        self.send_response(206 if first else 200)
        self.send_header("Content-Range", f"bytes {first}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", len(data) - first)
        self.end_headers()
        self.wfile.write(data[first : self.server.cuts.pop() if self.server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.files, server.cuts, server.requests = {}, [], []
    server.variables = {
        "DUREADER_MIRROR": f"http://127.0.0.1:{server.server_port}/",
        "DUREADER_CHECKSUMS": tmp_path / "sums.md5",
        "DUREADER_DATA": tmp_path / "数据 here",
        "no_proxy": "127.0.0.1",
    }
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def serve(mirror, folder):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for file in folder.glob("*set/*"):
            archive.write(file, "preprocessed" / file.relative_to(folder))
    mirror.files[ZIP] = buffer.getvalue()
    Path("sums.md5").write_text(f"{hashlib.md5(buffer.getvalue()).hexdigest().upper()} *{ZIP}\r\n")


def download(mirror, *what, code=0):
    return shell("bash", ROOT / "data/download.sh", *what, code=code, **mirror.variables)


def test_a_cut_download_goes_on_and_nothing_is_done_twice(mirror):
    serve(mirror, SAMPLE)
    mirror.cuts = [5000]
    download(mirror)
    download(mirror, "preprocessed")
    assert mirror.requests == [(f"/{ZIP}", 0), (f"/{ZIP}", 5000)]
    assert [path.name for path in Path("数据 here").iterdir()] == ["preprocessed"]
    file = "devset/zhidao.dev.json"
    assert Path("数据 here/preprocessed", file).read_bytes() == (SAMPLE / file).read_bytes()


def test_a_wrong_checksum_leaves_nothing(mirror):
    serve(mirror, SAMPLE)
    mirror.files[ZIP] += b"x"
    assert "MD5" in download(mirror, code=1).err and not list(Path("数据 here").iterdir())


def test_the_demo_and_the_model_have_no_checksum(mirror):
    Path("sums.md5").touch()
    assert "cannot download" in download(mirror, "model", code=1).err
    mirror.files = {f"search.{split}.json": split.encode() for split in ("train", "dev", "test")}
    mirror.files["baidu-2019-mrc-paddle-baseline.tar"] = b"tar"
    assert "not checked" in download(mirror, "demo", "model").err
    assert Path("数据 here/demo/devset/search.dev.json").read_text() == "dev"
    download(mirror, "everything", code=2)


@pytest.mark.parametrize(("flags", "published"), [([], "47.68"), (["--before-update"], "39.29")])
@pytest.mark.slow
def test_reproduce_goes_from_the_download_to_the_submission(shared, mirror, flags, published):
    serve(mirror, shared / "data/mini")
    command = "bash", ROOT / "scripts/reproduce.sh", *flags, *TINY[:4], "--pass_num", 1, *ON_CPU
    first, again = (shell(*command, **mirror.variables) for _ in range(2))
    assert f"published, on the full dev set: {published}" in first.out
    assert (
        again.err.count("skipping") == 5
        and again.out.splitlines()[-2:] == first.out.splitlines()[-2:]
    )
    [out] = Path("数据 here").glob("reproduce*")
    assert len(read_lines(zipfile.ZipFile(out / "result.zip").extract("result.json"))) == 100
    recipe = json.loads((out / "models/best/config.json").read_text())["recipe"]
    assert recipe["training"]["batch_size"] * recipe["training"]["accumulate"] == 128
    assert recipe["text"]["extraction"] == ("single" if flags else "baseline")
    assert "/models/1 " in (out / "done/evaluate").read_text() and "this needs about" in first.err


@pytest.mark.slow
def test_other_settings_reach_every_step_and_get_a_folder_of_their_own(mirror):
    serve(mirror, SAMPLE)
    command = "bash", ROOT / "scripts/reproduce.sh", "--pass_num", 1, *ON_CPU
    shell(*command, *TINY[:4], "--top-k=5", "--max_vocab", 50, "--tidy", **mirror.variables)
    [first] = Path("数据 here").glob("reproduce*")
    before = (first / "result.zip").stat().st_mtime_ns
    shell(*command, "--recipe", "small", "--holdout", 0.2, "--n_best", 2, **mirror.variables)
    [second] = set(Path("数据 here").glob("reproduce*")) - {first}
    assert (first / "result.zip").stat().st_mtime_ns == before
    assert read_lines(first / "extracted/devset/search.dev.json")[0]["extraction"]["top_k"] == 5
    recipe = json.loads((second / "models/best/config.json").read_text())["recipe"]
    assert recipe["text"]["extraction"] == "fill" and recipe["training"]["batch_size"] == 8
    assert (second / "results/test_result.n_best.json").exists()


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        ("", 1, "--use_gpu false"),
        ("robust", 1, "--use_gpu false"),
        ("--save_dir x", 2, "--save_dir"),
        ("--before-update --rank_prior 1", 2, "--rank_prior"),
        ("--recipe small --rank_prior none", 2, "--rank_feature false"),
    ],
)
def test_reproduce_stops_before_it_downloads(mirror, flags, code, cause):
    variables = mirror.variables | {"CUDA_VISIBLE_DEVICES": ""}
    error = shell("bash", ROOT / "scripts/reproduce.sh", *flags.split(), code=code, **variables).err
    assert cause in error and not mirror.requests


@pytest.mark.slow
def test_the_two_updates_are_ablated_and_nothing_is_done_twice(sample):
    data = sample / "few.json", sample / "search.dev.json"
    command = (
        "bash",
        ROOT / "scripts/ablate_updates.sh",
        *data,
        "--recipe",
        "small",
        "--pass_num",
        1,
    )
    first, again = (shell(*command, DUREADER_DATA="a, b") for _ in range(2))
    rows = [line for line in first.out.splitlines() if re.search("one paragraph|extraction", line)]
    assert len(rows) >= 4 and first.out == again.out and again.err.count("skipping") == 18
    configs = [json.loads(p.read_text()) for p in Path("a, b").glob("*/*/models/best/config.json")]
    assert len(configs) == 6 and all(config["apply_prior"] for config in configs)


def test_reproduce_refuses_a_small_disk_before_it_downloads(mirror, tmp_path):
    Path("df").write_text("#!/bin/sh\necho head; echo disk 9 9 2048000 9% /\n")
    Path("df").chmod(0o755)
    variables = mirror.variables | {
        "DUREADER_CHECKSUMS": "",
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
    }
    error = shell("bash", ROOT / "scripts/reproduce.sh", code=1, **variables).err
    assert "2000 MB are free" in error and "too small" in error and not mirror.requests


@pytest.mark.parametrize(
    ("name", "archive", "folder"),
    [
        ("robust", "dureader_robust-data.tar.gz", "dureader_robust-data"),
        ("checklist", "dureader_checklist.dataset.tar.gz", "dataset"),
    ],
)
@pytest.mark.slow
def test_reproduce_a_challenge(mirror, tmp_path, name, archive, folder):
    paragraphs = []
    for n in range(12):
        answer = {"text": "" if name == "checklist" and n % 2 else f"{n}年", "answer_start": -1}
        questions = [{"id": str(n), "question": "哪一年", "answers": [answer]}]
        paragraphs.append({"context": f"图书馆建于{n}年。", "qas": questions})
    write_lines("split.json", [{"data": [{"paragraphs": paragraphs}]}])
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for split in ("train", "dev"):
            tar.add("split.json", f"{folder}/{split}.json")
    mirror.files[archive] = buffer.getvalue()
    Path("sums.md5").touch()
    tiny = "--encoder", write_encoder(tmp_path / "e", "ernie"), "--max_q_len", 12
    outcome = shell("bash", ROOT / "scripts/reproduce.sh", name, *tiny, *ON_CPU, **mirror.variables)
    assert "dev F1" in outcome.out and ("non-commercial" in outcome.err) == (name == "robust")
    [out] = Path("数据 here").glob(f"reproduce-{name}*")
    assert len(json.loads((out / "results/dev_result.json").read_bytes())) == 12
    training = json.loads((out / "models/best/config.json").read_text())["recipe"]["training"]
    assert training["batch_size"] * training["accumulate"] == (12 if name == "robust" else 2)


def test_an_archive_that_the_user_put_there_stays(mirror):
    serve(mirror, SAMPLE)
    Path("数据 here").mkdir()
    Path("数据 here", ZIP).write_bytes(mirror.files[ZIP])
    download(mirror)
    assert len(list(Path("数据 here").iterdir())) == 2 and not mirror.requests


@pytest.mark.slow
def test_preprocess_prints_a_training_command_that_works():
    printed = shell(
        "sh", ROOT / "paddle/run.sh", "--para_extraction", SAMPLE, "a b's", "--max_p_len", 60
    ).out
    assert len(list(Path("a b's").glob("*set/*.json"))) == 6 and "rank prior" in printed
    log = shell(
        *shlex.split(printed.splitlines()[-1]), *TINY, "--pass_num", 1, "--save_dir", "run"
    ).err
    assert "warning" not in log and Path("run/best").exists()


@pytest.mark.slow
def test_ablate_prints_paired_differences(sample, capsys):
    variants = "lead200", "small --pass_num 3 --yesno_head"
    ablate.main(["--trainset", str(sample / "search.train.json"), "--folds", "2", "--", *variants])
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith("lead200: rouge_l") and "against the first +" in second
    assert "noise" not in second and "yes/no right" in second


@pytest.mark.slow
def test_the_benchmarks_of_ask_and_serve_run():
    script = ROOT / "benchmarks/ask/indexing.py"
    out = shell(sys.executable, script, SAMPLE / "devset", "--megabytes", 0.2, "--rounds", 1).out
    assert re.search(r"indexing 0\.2 MB: .* GB\n.* x that `ask`\nretrieval: median", out)
    pytest.importorskip("fastapi")
    script = ROOT / "benchmarks/ask/serve.py"
    out = shell(sys.executable, script, SAMPLE / "devset", "--requests", 10).out
    assert "10 requests, 0 failed" in out


def test_the_benchmark_of_folders_scores_each_half():
    Path("set/documents").mkdir(parents=True)
    for name in "ac":  # one of each half
        Path(f"set/documents/{name}.md").write_text(f"{name}号楼建于1987年。", "utf-8")
    asked = [{"question": f"{n}号楼哪年建的", "answers": ["1987"], "file": f"{n}.md"} for n in "ac"]
    write_lines("set/questions.jsonl", asked)
    out = shell(sys.executable, ROOT / "benchmarks/ask/folders.py", "set", "--search").out
    assert "half 2, all: 1, 1, 1 of 1" in out and "both, all: 2, 2, 2 of 2" in out
