"""Puts together any network but the baseline's."""

from typing import TYPE_CHECKING

from dureader import extensions
from dureader.baseline.bidaf import BiDAF
from dureader.baseline.layers import WordVectors
from dureader.baseline.network import Network
from dureader.errors import UsageError
from dureader.extensions.features.columns import COLUMNS
from dureader.extensions.features.networks import FeatureNetwork, feature_bidaf, feature_size
from dureader.extensions.own_network import find_class
from dureader.models.recipes import Recipe

if TYPE_CHECKING:
    from dureader.extensions.encoders.transformer import WindowedEncoder


def make_network(
    recipe: Recipe, words: WordVectors | None, encoder: "WindowedEncoder | None"
) -> Network:
    name, hidden = recipe.network.network, recipe.network.hidden_size
    dropout = recipe.training.drop_rate
    columns = COLUMNS if encoder is None else COLUMNS + 2  # a subword may start or end its word
    features = feature_size(columns) if recipe.text.features else 0
    span_limit = recipe.decoding.max_a_len if recipe.network.whole_spans else None
    kind = find_class(name) if recipe.has_own_network else BiDAF
    if recipe.has_own_network and issubclass(kind, BiDAF):
        if encoder is not None:
            raise UsageError(f"--network {name}: a BiDAF reads word vectors, and no encoder")
    elif recipe.has_own_network and (vectors := words if encoder is None else encoder) is not None:
        return extensions.own_adapter.OwnNetwork(name, vectors, features, hidden, dropout)
    if encoder is not None:
        from dureader.extensions.encoders.transformer import TransformerNetwork

        return TransformerNetwork(encoder, features, hidden, dropout, span_limit)
    if name == "features" or words is None:
        return FeatureNetwork(words, features, hidden, dropout, span_limit)
    if name == "match_lstm":
        return extensions.match_lstm.MatchLSTM(words, features, hidden, dropout)
    if features:
        return feature_bidaf(kind, words, features, hidden, dropout)
    return kind(words, hidden, dropout)
