"""Which options each of the four modes can use. Any other is refused, and never ignored."""

from collections.abc import Iterable

from dureader.api.options import Options
from dureader.errors import UsageError
from dureader.models.recipes import PART_OF
from dureader.models.sources import is_chat

READING = ["encoding", "skip_bad", "workers"]
EXTRACTING = ["extraction", "max_p_len", "top_k", "splitter", "clean"]
OF_A_CHAT_MODEL = ["requests", "cache_dir"]
OF_A_NETWORK = (
    "rank_prior max_a_len consensus batch_size buckets use_gpu precision network encoder".split()
)
ANSWERING = [
    *"load_dir min_confidence tidy max_p_num max_q_len".split(),
    *EXTRACTING,
    *OF_A_NETWORK,
    *OF_A_CHAT_MODEL,
]
_RESULTS = ["result_dir", "result_name", "result_format", "n_best"]
_TRAINING = (
    "trainset devset recipe vocab_dir cache_dir save_dir load_dir rank_prior scorer use_gpu "
    "precision buckets resume overwrite save_minutes save_interval log_interval dev_interval "
    "para_print"
).split()
_PREPARING = "trainset vocab_dir recipe max_p_num max_vocab holdout no_answer negatives".split()
USED_BY = {
    "prepare": [*_PREPARING, *EXTRACTING, *READING, "log_path"],
    "train": [*_TRAINING, *PART_OF, *READING, "log_path"],
    "evaluate": ["devset", "scorer", *ANSWERING, *_RESULTS, *READING, "log_path"],
    "predict": ["testset", *ANSWERING, *_RESULTS, *READING, "log_path"],
}


def refuse_unused(options: Options, modes: list[str], excused: Iterable[str] = ()) -> None:
    used = {*excused, *(name for mode in modes for name in USED_BY[mode])}
    refuse(options, options.given.keys() - used, f"in {' or '.join(modes)}")
    if "train" not in modes and options.load_dir:
        refuse_for_its_reader(options, excused)


def refuse_for_its_reader(options: Options, excused: Iterable[str] = ()) -> None:
    if any(map(is_chat, options.load_dir)):
        refuse(options, set(OF_A_NETWORK).difference(excused), "with a chat model")
    else:
        refuse(options, OF_A_CHAT_MODEL, "without a chat model")


def refuse(options: Options, names: Iterable[str], where: str) -> None:
    if unused := sorted(options.given.keys() & set(names)):
        raise UsageError(f"--{unused[0]} has no effect {where}")
