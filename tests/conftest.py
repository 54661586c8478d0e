import os

os.environ.setdefault("MKL_NUM_THREADS", "1")  # the tests run in parallel

import shutil

import pytest
from hypothesis import HealthCheck, settings

from chat_server import chat_server
from dureader import Reader
from dureader.devices.runtime import load_paddle
from helpers import SAMPLE, SHARED, TINY, dureader

load_paddle()  # before any test module imports it
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def with_a_cache_of_its_own(tmp_path_factory, monkeypatch):
    """Downloaded models stay where they are."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", f"{cache}/huggingface"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.exists():
        pytest.skip(f"{SHARED} is absent; set DUREADER_SHARED")
    return SHARED


@pytest.fixture(scope="module")
def reader():
    return Reader.load()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample's Search files, segmented and labelled once."""
    folder = tmp_path_factory.mktemp("sample")
    for split in ("train", "dev", "test"):
        name = f"search.{split}.json"
        dureader("preprocess", SAMPLE / f"{split}set" / name, "-o", folder / name)
    lines = (folder / "search.train.json").read_bytes().splitlines(keepends=True)
    (folder / "few.json").write_bytes(b"".join([line for line in lines if len(line) < 9000][:11]))
    return folder


@pytest.fixture(scope="session")
def model(sample, tmp_path_factory):
    """A briefly trained BiDAF."""
    folder = tmp_path_factory.mktemp("model")
    paths = "--vocab_dir", folder / "vocab", "--save_dir", folder
    dureader("train", "--trainset", sample / "search.train.json", *paths, *TINY, "--pass_num", 2)
    return folder / "best"


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    names = "chromium", "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        assert not os.environ.get("CI"), "CI installs Chromium"
        pytest.skip("no Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    """Opens an address. The test fails if the page throws, or asks another host for anything."""
    faults, contexts = [], []

    def note(request):
        if not request.url.startswith(("file:", "data:", "http://127.0.0.1:")):
            faults.append(request.url)

    def opened(url, width=1200, locale="en-US"):
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 800}, locale=locale)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", note)
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def chat(monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setattr("dureader.readers.chat.server._RETRIES", 2)
    with chat_server(monkeypatch) as server:
        yield server
