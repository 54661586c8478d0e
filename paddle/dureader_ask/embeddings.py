"""Sentence vectors, from the encoders that the readers use."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from dureader.data.dureader_form import convert
from dureader.devices.selection import leave_a_broken_card
from dureader.errors import DuReaderError
from dureader.extensions.encoders.subwords import Subwords, naming_bad_tokenizer, require_tokenizers
from dureader.files.stored import read_json
from dureader.models.importers.downloads import WEIGHT_FILES
from dureader.models.importers.encoders import fetch_encoder, read_description, read_subwords
from dureader_ask.sentence_models import sentence_model

_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {  # of [tokens, size]
    "cls": lambda states: states[0],
    "max": lambda states: states.max(0),
    "mean": lambda states: states.mean(0),
    "mean_sqrt_len_tokens": lambda states: states.sum(0) / len(states) ** 0.5,
}


class Embeddings:
    """In int8 wherever that is faster, unless `exact`."""

    def __init__(self, name: str, exact: bool = False) -> None:
        require_tokenizers()
        self.model = model = sentence_model(name)
        leave_a_broken_card()
        from dureader.extensions.encoders.windows import BertSizes
        from dureader.models import int8

        path = model.folder / "tokenizer.json"  # it alone has all of the tokenizer's settings
        with naming_bad_tokenizer(path):
            self.subwords = (
                Subwords.from_hugging_face(read_json(path, dict))
                if path.exists()
                else read_subwords(model.folder)
            )
        description = read_description(model.folder)
        if description["model_type"] == "roberta":
            description["first_position"] = description.get("pad_token_id", 1) + 1
        self.sizes = sizes = convert(description, BertSizes)
        self.length = min(model.length, sizes.max_position_embeddings - sizes.first_position)
        files = [
            (model.folder / file).stat() for file in WEIGHT_FILES if (model.folder / file).exists()
        ]
        stamp = model.folder.resolve(), [(file.st_size, file.st_mtime_ns) for file in files]
        digest = hashlib.sha256(repr((stamp, model)).encode()).hexdigest()
        self.identity = digest[:24]  # vectors of another model cannot be compared with these
        self.int8 = None
        if not exact and int8.is_of_use():
            self.int8 = int8.cached(digest, sizes, self._weights)
        else:
            self.bert = self._bert()

    def of_question(self, question: str) -> np.ndarray:
        return np.asarray(self._vectors([self.model.question_prompt + question])[0])

    def of_sections(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, size], each of length 1."""
        return self._vectors([self.model.section_prompt + text for text in texts])

    def _vectors(self, texts: Sequence[str]) -> np.ndarray:
        import paddle

        from dureader.extensions.encoders.windows import BertInput

        windows = [BertInput(ids, len(ids)) for ids in map(self._ids, texts)]
        with paddle.no_grad():
            states = self.int8(windows) if self.int8 else self.bert(windows).numpy()
        ends = np.cumsum([len(window.ids) for window in windows])[:-1]
        vectors = np.array(
            [
                np.concatenate([_POOLINGS[mode](part) for mode in self.model.poolings])
                for part in np.split(states, ends)
            ]
        )
        return np.asarray(
            vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32
        )

    def _ids(self, text: str) -> np.ndarray:
        text = text.strip().lower() if self.model.lower_case else text.strip()
        ids = self.subwords.tokenizer.encode(text, add_special_tokens=False).ids
        return np.array(
            [self.subwords.first_id, *ids[: self.length - 2], self.subwords.separator_ids[0]]
        )

    def _weights(self) -> dict[str, np.ndarray]:
        return fetch_encoder(str(self.model.folder), 0).weights

    def _bert(self) -> Callable:
        from dureader.extensions.encoders.bert import Bert

        bert, weights = Bert(self.sizes), self._weights()
        for name, weight in bert.pretrained_weights().items():
            if name not in weights:
                raise DuReaderError(f"the encoder lacks the weight {name}")
            weight.set_value(weights.pop(name))
        bert.eval()
        return bert
