"""`train`, `evaluate`, `predict` and `score`, and `Reader`, inside someone else's program."""

import shutil
import sys
from pathlib import Path

import pytest

import dureader as library
from dureader import DuReaderError, Reader
from dureader.models.sources import STARTER
from helpers import SAMPLE, dureader, largest_gap, shell, train

TINY = {"embed_size": 8, "hidden_size": 6, "batch_size": 4, "learning_rate": 0.01, "pass_num": 1}


def run_script(text):
    Path("script.py").write_text(text, "utf-8")
    return shell(sys.executable, "script.py")


def test_the_library_does_what_the_commands_do(sample):
    train(sample, "command")
    folder = library.train(sample / "few.json", save_dir="library", **TINY)
    assert folder == Path("library/best") and largest_gap(folder, "command/best") == 0
    devset = [str(sample / "search.dev.json")]
    result = library.evaluate(folder, devset, scorer="lic2019")
    printed = dureader(
        "evaluate", "--load_dir", folder, "--devset", *devset, "--json", "--scorer", "lic2019"
    )
    assert (result.rouge_l, result.bleu_4) == (printed.json()["rouge_l"], printed.json()["bleu_4"])
    assert result.f1 is None and result.by_source["search"].questions == 12
    path = library.predict(folder, devset, result_dir="results")
    assert path == Path("results/test_result.json")
    assert library.score(path, devset, scorer="lic2019") == result
    assert library.score(path, devset, against=path).difference.rouge_l == 0
    assert largest_gap(library.train(resume=True, save_dir="library", pass_num=2), folder) == 0
    assert Path("library/2").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"passnum": 3}, "nearest is pass_num"),
        ({"savedir": "x"}, "nearest is save_dir"),
        ({"recipe": "tiny"}, "baseline, plus"),
        ({"pass_num": "many"}, "--pass_num"),
        ({"workers": 0}, "--workers"),
        ({"devset": 7}, "--devset"),
        ({"save_dir": "/dev/null/x"}, "Not a directory"),
    ],
)
def test_a_wrong_option_is_named(sample, options, cause):
    with pytest.raises(DuReaderError, match=cause):
        library.train(sample / "few.json", **options)


def test_a_script_without_a_guard_keeps_its_signals_and_logging():
    outcome = run_script(f"""
import logging, os, signal, sys, time
import dureader

def state():
    ours = logging.getLogger("dureader")
    loggers = [(own.level, list(own.handlers), own.propagate) for own in (logging.root, ours)]
    return loggers, signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)

signal.signal(signal.SIGTERM, lambda *_: print("mine"))
before = state()
print("once")
dureader.predict("starter", {str(SAMPLE / "testset")!r})
assert not any(name.startswith("dureader.training") for name in sys.modules)
for name in "ab":
    dureader.train({str(SAMPLE / "trainset/search.train.json")!r}, save_dir=name, max_p_len=40,
                   workers=2, log_path="log.txt", **{TINY})
assert state() == before
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(0.1)
""")
    assert outcome.out == "once\nmine\n" and largest_gap("a/1", "b/1") == 0
    assert Path("log.txt").read_text().count("the best model") == 2


@pytest.mark.parametrize("on_paddle", [False, True])
def test_a_reader_from_an_ended_thread_keeps_sigterm_and_survives_a_fork(on_paddle):
    if on_paddle:  # a local folder of that name comes first
        shutil.copytree(STARTER, "starter")
    outcome = run_script("""
import gc, os, signal, threading, time
from dureader import Reader

signal.signal(signal.SIGTERM, lambda *_: print("mine", flush=True))
readers = []
loading = threading.Thread(target=lambda: readers.append(Reader.load("starter")))
loading.start()
loading.join()
gc.collect()
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(0.1)

def ask(copies=1):
    return readers[0].answer("建于哪一年？", ["图书馆建于1987年，位于老街。"] * copies)[0].text

expected, stop = ask(), threading.Event()
def keep_asking():
    while not stop.is_set():
        ask(5)
threading.Thread(target=keep_asking).start()
for number in range(6):
    time.sleep(0.013 * number)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        os._exit(0 if ask() == expected else 1)
    print(os.waitpid(child, 0)[1], flush=True)
stop.set()
""")
    assert outcome.out.split() == ["mine", *"000000"]


@pytest.mark.parametrize(
    "call",
    [
        lambda reader: Reader.load(7),
        lambda reader: Reader.load(b"folder"),
        lambda reader: reader.answer(None, ["文"]),
        lambda reader: reader.answer("问", None),
        lambda reader: reader.answer("问", 7),
        lambda reader: reader.answer("问", [None]),
        lambda reader: reader.answer("问", [{"paragraphs": [object()]}]),
        lambda reader: reader.answer("问", ["文"], top_k="3"),
        lambda reader: reader.answer("问", ["文"], top_k=1.5),
        lambda reader: reader.answer("问", ["文"], top_k=None),
        lambda reader: reader.answer("问", ["文"], min_confidence="high"),
        lambda reader: reader.answer("问", ["文"], min_confidence=2),
        lambda reader: reader.answer_records(None),
        lambda reader: reader.answer_records(["问"]),
    ],
)
def test_arguments_of_the_wrong_type(call):
    with pytest.raises(DuReaderError):
        call(Reader.load())
