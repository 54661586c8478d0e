"""A model: its settings, vocabulary and network, and the folder that holds them."""

from dataclasses import dataclass
from pathlib import Path

from dureader.corpus.writing import whole_folder
from dureader.encoding.examples import Vectorizer
from dureader.encoding.subwords import Subwords
from dureader.model.config import (
    WEIGHTS_FILE,
    Config,
    read_arrays,
    read_config,
    write_model,
)
from dureader.model.importers.encoders import import_paddlenlp
from dureader.model.network import Network
from dureader.networks.transformer import WindowedEncoder
from dureader.preprocess.vocabulary import Vocabulary


@dataclass
class Model:
    config: Config
    vocabulary: Vocabulary | Subwords
    network: Network

    @classmethod
    def create(cls, config: Config, vocabulary: Vocabulary | Subwords) -> "Model":
        """With random weights."""
        if isinstance(vocabulary, Vocabulary):
            return cls(config, vocabulary, Network(config.recipe, len(vocabulary)))
        encoder = WindowedEncoder(config.encoder or {}, vocabulary, config.recipe)
        return cls(config, vocabulary, Network(config.recipe, 0, encoder))

    @classmethod
    def load(cls, folder: Path, config: Config | None = None) -> "Model":
        """`config` is the stored one with some settings overridden."""
        config = config or read_config(folder)
        if config.encoder:
            import_paddlenlp()  # first, for its message where the extra is not installed
        model = cls.create(config, (Subwords if config.encoder else Vocabulary).load(folder))
        model.network.assign(read_arrays(folder / WEIGHTS_FILE), folder / WEIGHTS_FILE)
        model.network.eval()
        return model

    @property
    def vectorizer(self) -> Vectorizer:
        return Vectorizer(self.config.recipe.text, self.vocabulary)

    def save(self, folder: Path) -> None:
        with whole_folder(folder) as partial:
            write_model(partial, self.config, self.vocabulary, self.network.arrays())
