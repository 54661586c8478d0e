"""A question-answering model of Hugging Face's, seen as a model of ours."""

from pathlib import Path

from dureader.models.config import Config
from dureader.models.importers.encoders import read_description
from dureader.models.recipes import RECIPES

# The encoder and one linear layer. The training settings serve if it is trained further.
_RECIPE = RECIPES["pretrained"].override(
    features=False,
    hidden_size=0,
    whole_spans=False,
    window=384,  # as these models were trained
    max_q_len=64,
    max_a_len=50,
    tidy=False,
    consensus=0,
    learning_rate=3e-4,
    drop_rate=0.0,
    pass_num=2,
)


def ready_made_config(folder: Path) -> Config:
    description = read_description(folder)
    positions = description.get("max_position_embeddings", 512) - 2
    window = max(min(_RECIPE.network.window, positions), 16)
    recipe = _RECIPE.override(
        encoder=folder.name, window=window, max_q_len=min(_RECIPE.text.max_q_len, window // 2)
    )
    return Config(
        recipe=recipe,
        rank_prior=[],
        apply_prior=False,
        encoder=description,
        strings_are_contexts=True,
        bare_contexts=True,
    )
