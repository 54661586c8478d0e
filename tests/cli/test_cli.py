import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from dureader import __version__
from dureader.cli import modes
from dureader.cli.main import COMMANDS, declare, run_modes
from dureader.cli.options import Parser
from dureader.models.overrides import new_recipe
from dureader.models.recipes import PART_OF, RECIPES
from helpers import ROOT, SAMPLE, TINY, dureader, shell

FLAGS_OF_2019 = (
    "--prepare --train --evaluate --predict --trainset a b --devset c --testset d --vocab_dir v "
    "--save_dir s --result_dir r --result_name n --load_dir l --log_path p --embed_size 300 "
    "--hidden_size 150 --max_p_num 5 --max_p_len 500 --max_q_len 60 --max_a_len 200 --optim "
    "adam --learning_rate 0.001 --weight_decay 0.0001 --drop_rate 0 --batch_size 32 --pass_num "
    "5 --random_seed 123 --use_gpu False --log_interval 50 --dev_interval -1 --save_interval 1 "
    "--para_print --doc_num 5 "
)


@pytest.mark.parametrize("joint", "_-")
def test_the_flags_and_defaults_are_the_baselines(joint):
    parser = Parser("run.py")
    modes.declare(None, parser)
    args = parser.parse(FLAGS_OF_2019.replace("_", joint).split())
    settings = {k: v for k, v in vars(args).items() if k in PART_OF and v is not None}
    assert (
        new_recipe("", settings) == RECIPES["baseline"]
        and args.use_gpu is False
        and args.trainset == ["a", "b"]
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_help_gives_defaults_and_an_example_that_parses(name):
    text = dureader(name, "--help").out
    assert "default" in text and f"example:\n  dureader {name}" in text
    parser = Parser(name)
    declare(name, parser)
    parser.parse(text.split(f"example:\n  dureader {name}")[1].split())


def test_the_version():
    assert dureader("--version").out == f"dureader {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "COMMAND"),
        ("train", "--trainset"),
        ("train --trainset F --batch_size 0", "--batch_size"),
        ("train --trainset F --drop_rate nan", "--drop_rate"),
        ("train --trainset F --hidden_size 0", "--hidden_size"),
        ("train --trainset F --encoder x", "--recipe pretrained"),
        ("train --trainset F --use_gpu perhaps", "true or false"),
        ("predict --testset F", "--load_dir"),
        ("extract dev F --encoding rot13", "--encoding"),
    ],
)
def test_bad_usage_exits_with_2_and_one_line(arguments, cause):
    error = dureader(
        *(SAMPLE / "devset" if word == "F" else word for word in arguments.split()), code=2
    ).err
    assert cause in error and error.count("\n") == 1


def test_commands_without_a_model_never_import_paddle(sample):
    program = f"""
import sys
from dureader.cli.main import main
assert main(["extract", "dev", {str(sample / "few.json")!r}, "-o", "a.json"]) == 0
assert main(["prepare", "--trainset", "a.json"]) == 0
assert "paddle" not in sys.modules
sys.modules["paddle"] = None
sys.exit(main(["train", "--trainset", "a.json"]))
"""
    assert "pip install paddlepaddle" in shell(sys.executable, "-c", program, code=1).err


def test_run_py_falls_back_on_the_sample(tmp_path, capsys):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sample").symlink_to(SAMPLE)
    assert run_modes(["--prepare"], tmp_path / "data") == 0
    assert (
        "uses the sample" in capsys.readouterr().err
        and (tmp_path / "data/vocab/rank_prior.json").exists()
    )


def test_requirements_name_what_the_package_needs():
    project = (ROOT / "pyproject.toml").read_text()
    lists = re.findall(r"(?ms)^(?:dependencies|readers|pretrained) = \[(.*?)\]$", project)
    needed = set(re.findall(r'"((?!numpy|dureader)\w[^"]+)"(?:,|$)', ",".join(lists)))
    needed = {name.replace("'", '"') for name in needed}
    assert len(needed) > 10 and needed <= set((ROOT / "requirements.txt").read_text().splitlines())


def test_file_names_that_are_not_utf_8(sample, tmp_path, monkeypatch):
    """As a zip from a Chinese Windows leaves them."""
    name = os.fsdecode("问题".encode("gbk"))
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    data = shutil.copy(sample / "few.json", f"{name}.json")
    Path(f"{name}.vec").write_text("1 2\n的 0.5 0.5\n", "utf-8")
    vectors = "--word_vectors", f"{name}.vec", "--embed_size", 2
    files = "--trainset", data, "--devset", data, "--save_dir", name
    dureader("train", *files, *TINY, *vectors, "--pass_num", 1)
    dureader("train", "--resume", "--save_dir", name, "--pass_num", 2)
    dureader("predict", "--load_dir", f"{name}/2", "--testset", data, "--result_name", name)
    [answers] = Path("data/results").iterdir()
    scores = dureader("score", answers, data, "--against", answers, "--json").json()
    assert scores["against"] == str(answers) and scores["missing"] == 0


def test_piped_references_of_ms_marco_get_its_scorer():
    references = b'{"query_id": 1, "answers": ["The cat sat on a mat."]}\n'
    Path("references.json").write_bytes(references)
    Path("found.json").write_text('{"query_id": 1, "answers": ["The dog sat."]}\n')
    command = sys.executable, "-m", "dureader", "score", "found.json"
    assert shell(*command, "-", stdin=references).out == shell(*command, "references.json").out
