"""Every setting of a model, and the named sets of them.

Each field is a flag, and its description is that flag's help. The defaults are the 2019
baseline's. When you add, rename or remove one, tell migrations.py.
"""

import re
from typing import Annotated, Any, Final, Literal

import msgspec
from msgspec import Meta, Struct

from dureader.baseline.documents import Limits
from dureader.errors import UsageError
from dureader.extensions.examples import Supervision

GIVEN: Final = "given"
Prior = list[float] | Literal["given"]  # a weight for each rank, and none for no prior
LARGEST = 1e9  # keeps infinity out
NETWORKS = ("bidaf", "match_lstm", "features", "encoder")
Strategy = Literal["baseline", "single", "fill", "lead", "liu2018", "given"]


class TextSettings(Limits, frozen=True):
    extraction: Annotated[Strategy, Meta(description="how paragraphs are chosen")] = "baseline"
    clean: Annotated[
        bool,
        Meta(
            description="leave out HTML, URLs, invisible characters and site names, "
            "and label without regard to the width of punctuation"
        ),
    ] = False
    features: Annotated[
        bool, Meta(description="give the network match, position and punctuation features")
    ] = False
    rank_feature: Annotated[bool, Meta(description="the features include the document's rank")] = (
        True
    )


class NetworkSettings(Struct, frozen=True, forbid_unknown_fields=True):
    network: Annotated[
        str,
        Meta(description="bidaf, match_lstm, features, encoder, or your own as module:Class"),
    ] = "bidaf"
    embed_size: Annotated[int, Meta(ge=0, description="size of a word vector")] = 300
    hidden_size: Annotated[
        int, Meta(ge=0, description="size of an LSTM's state; 0 makes the feature network linear")
    ] = 150
    max_vocab: Annotated[int, Meta(ge=0, description="keep the commonest words; 0 keeps all")] = 0
    whole_spans: Annotated[bool, Meta(description="also score the tokens inside a span")] = False
    selection_head: Annotated[
        bool, Meta(description="also learn which documents people selected")
    ] = False
    yesno_head: Annotated[bool, Meta(description="predict yes/no labels")] = False
    no_answer: Annotated[
        bool, Meta(description="learn to decline, and calibrate on a tenth that is held back")
    ] = False
    encoder: Annotated[
        str, Meta(description="a pretrained encoder: a Hugging Face or PaddleNLP name, or a folder")
    ] = ""
    encoder_layers: Annotated[
        int, Meta(ge=0, description="keep the encoder's first layers; 0 keeps all")
    ] = 0
    freeze_encoder: Annotated[
        bool, Meta(description="do not train the encoder, and cache what it computes")
    ] = False
    lora_rank: Annotated[
        int,
        Meta(
            ge=0, le=1024, description="train and store only adapters of this rank in the encoder"
        ),
    ] = 0
    window: Annotated[
        int, Meta(ge=16, description="tokens that the encoder reads at once, with the question")
    ] = 512


class DecodingSettings(Struct, frozen=True, forbid_unknown_fields=True):
    max_a_len: Annotated[int, Meta(ge=1, description="tokens in an answer")] = 200
    tidy: Annotated[
        bool, Meta(description="remove markup from answers, and widen their punctuation")
    ] = False
    consensus: Annotated[
        int,
        Meta(
            ge=0,
            description="of this many likely spans, choose the one that agrees best with the "
            "others; 0 chooses the likeliest",
        ),
    ] = 0


class TrainingSettings(Struct, frozen=True, forbid_unknown_fields=True):
    optim: Annotated[
        Literal["adam", "adamw", "sgd", "rprop"],
        Meta(description="the optimiser; rprop is RMSProp"),
    ] = "adam"
    learning_rate: Annotated[float, Meta(gt=0, le=1e38, description="the optimiser's rate")] = 0.001
    encoder_learning_rate: Annotated[
        float, Meta(gt=0, le=LARGEST, description="the rate of a pretrained encoder")
    ] = 3e-5
    weight_decay: Annotated[
        float, Meta(ge=0, le=LARGEST, description="L2 weight, or AdamW's decay")
    ] = 0.0001
    drop_rate: Annotated[float, Meta(ge=0, lt=1, description="dropout")] = 0.0
    batch_size: Annotated[int, Meta(ge=1, description="questions at once on each device")] = 32
    accumulate: Annotated[int, Meta(ge=1, description="batches that add up to one step")] = 1
    pass_num: Annotated[int, Meta(ge=1, description="passes over the training set")] = 5
    random_seed: Annotated[int, Meta(ge=0, lt=2**31, description="seed of weights and order")] = 123
    holdout: Annotated[
        float, Meta(ge=0, lt=1, description="share of training questions that choose the best pass")
    ] = 0.0
    clip_norm: Annotated[
        float, Meta(ge=0, le=LARGEST, description="limit of the gradient's norm; 0 for none")
    ] = 0.0
    warmup: Annotated[
        float, Meta(ge=0, le=1, description="share of the steps over which the rate rises")
    ] = 0.0
    schedule: Annotated[
        Literal["constant", "linear"], Meta(description="the rate stays, or falls to 0")
    ] = "constant"
    average_decay: Annotated[
        float, Meta(ge=0, lt=1, description="save a moving average of the weights; 0 for none")
    ] = 0.0
    patience: Annotated[
        int, Meta(ge=0, description="stop after this many passes without a better score; 0 never")
    ] = 0
    multi_answer: Annotated[bool, Meta(description="train on a span for each reference")] = False
    negatives: Annotated[
        float,
        Meta(ge=0, le=1, description="share of the questions that get a copy without the answer"),
    ] = 0.0
    overlap_share: Annotated[
        float, Meta(ge=0, le=1, description="share of the loss that credits spans by their ROUGE-L")
    ] = 0.0
    risk_weight: Annotated[
        float, Meta(ge=0, le=LARGEST, description="weight of minimum risk training on ROUGE-L")
    ] = 0.0
    word_vectors: Annotated[str, Meta(description="a word2vec text file to start from")] = ""
    freeze_vectors: Annotated[bool, Meta(description="do not train the word vectors")] = False
    sparse_updates: Annotated[
        bool, Meta(description="update only the batch's word vectors, without weight decay")
    ] = False
    amp: Annotated[bool, Meta(description="mixed precision, on a GPU")] = False
    enable_ce: Annotated[bool, Meta(description="no shuffling, and 100 batches a pass")] = False


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    text: TextSettings = TextSettings()
    network: NetworkSettings = NetworkSettings()
    decoding: DecodingSettings = DecodingSettings()
    training: TrainingSettings = TrainingSettings()

    def flat(self) -> dict[str, Any]:
        parts = (msgspec.structs.asdict(getattr(self, part)) for part in PARTS)
        return {name: value for part in parts for name, value in part.items()}

    def override(self, **changes: Any) -> "Recipe":
        """A checked copy with some settings changed, whichever part they are in."""
        fields = msgspec.to_builtins(self)
        for name, value in changes.items():
            fields[PART_OF[name]][name] = value
        try:
            return msgspec.convert(fields, Recipe)
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at ")
            raise UsageError(f"--{path.strip('`').split('.')[-1]}: {cause}") from None

    @property
    def has_own_network(self) -> bool:
        return bool(re.fullmatch(r"\w[\w.]*:\w+", self.network.network))

    @property
    def sees_rank(self) -> bool:
        """Such a model has learnt the prior, and applying it again would count it twice."""
        return self.text.features and self.text.rank_feature

    @property
    def supervision(self) -> Supervision:
        return Supervision(
            self.training.multi_answer,
            texts=self.training.risk_weight > 0,
            rewards=self.training.overlap_share > 0,
            limit=self.decoding.max_a_len,
            cut_to_limit=self.network.whole_spans,  # a longer span has no probability there
            impossible=self.network.no_answer,
            yesno=self.network.yesno_head,
        )

    def check(self) -> None:
        text, network, training = self.text, self.network, self.training
        has_encoder, has_words = bool(network.encoder), network.embed_size > 0
        reads_words = network.network in ("bidaf", "match_lstm") or (
            self.has_own_network and not has_encoder
        )
        faults = {
            f"--network takes {', '.join(NETWORKS)}, or your own as module:Class": (
                network.network not in NETWORKS and not self.has_own_network
            ),
            f"--network {network.network} reads no encoder; take `encoder`, or your own class": (
                has_encoder
                and network.network != "encoder"
                and not self.has_own_network
                and self.name == "pretrained"
            ),
            f"--network {network.network} needs an --embed_size and a --hidden_size above 0": (
                reads_words and not (has_words and network.hidden_size)
            ),
            f"--whole_spans is not for {network.network}": (reads_words or self.has_own_network)
            and network.whole_spans,
            "--negatives needs --no_answer": training.negatives and not network.no_answer,
            "--network features needs --features": network.network == "features"
            and not text.features,
            "--encoder goes with --recipe pretrained": has_encoder != (network.network == "encoder")
            and not self.has_own_network,
            "--freeze_encoder, --encoder_layers and --lora_rank go with --recipe pretrained": (
                not has_encoder
                and (network.freeze_encoder or network.encoder_layers or network.lora_rank)
            ),
            "a pretrained encoder takes no --embed_size or --word_vectors": has_encoder
            and has_words,
            "--window must be at least twice --max_q_len": has_encoder
            and network.window < 2 * text.max_q_len,
            "--freeze_vectors needs --word_vectors": training.freeze_vectors
            and not training.word_vectors,
            "--sparse_updates needs word vectors that are trained, and --optim adam or sgd": (
                training.sparse_updates
                and (
                    training.freeze_vectors
                    or not has_words
                    or training.optim not in ("adam", "sgd")
                )
            ),
        }
        for message, broken in faults.items():
            if broken:
                raise UsageError(message)


PARTS: dict[str, type[Struct]] = {
    "text": TextSettings,
    "network": NetworkSettings,
    "decoding": DecodingSettings,
    "training": TrainingSettings,
}
PART_OF = {name: part for part, kind in PARTS.items() for name in kind.__struct_fields__}

_FULL_TEXT = TextSettings(extraction="fill", clean=True, features=True)

RECIPES = {
    "baseline": Recipe("baseline"),
    "plus": Recipe(
        "plus",
        _FULL_TEXT,
        NetworkSettings(max_vocab=200_000, selection_head=True, yesno_head=True),
        DecodingSettings(tidy=True),
        TrainingSettings(
            weight_decay=0.0,
            drop_rate=0.1,
            pass_num=8,
            clip_norm=5.0,
            warmup=0.01,
            schedule="linear",
            average_decay=0.999,
            patience=2,
            multi_answer=True,
        ),
    ),
    "small": Recipe(
        "small",
        _FULL_TEXT,
        NetworkSettings("features", embed_size=0, hidden_size=16, whole_spans=True),
        DecodingSettings(tidy=True, consensus=100),
        TrainingSettings(
            "adamw",
            learning_rate=0.02,
            weight_decay=0.05,
            drop_rate=0.2,
            batch_size=8,
            pass_num=6,
            schedule="linear",
            multi_answer=True,
        ),
    ),
    "pretrained": Recipe(
        "pretrained",
        _FULL_TEXT,
        NetworkSettings(
            "encoder", 0, 16, whole_spans=True, encoder="google-bert/bert-base-chinese"
        ),
        DecodingSettings(max_a_len=300, tidy=True, consensus=100),
        TrainingSettings(
            "adamw",
            learning_rate=0.02,
            weight_decay=0.01,
            drop_rate=0.2,
            batch_size=2,
            accumulate=4,
            pass_num=3,
            clip_norm=1.0,
            warmup=0.1,
            schedule="linear",
            multi_answer=True,
        ),
    ),
}
