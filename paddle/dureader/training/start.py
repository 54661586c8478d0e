"""The model that a new run starts from."""

import logging

import paddle
from filelock import FileLock

from dureader.encoding.preparation import (
    Prepared,
    limited_key,
    preparation_key,
    prepare,
    stored_key,
)
from dureader.encoding.word_vectors import read_vectors
from dureader.errors import UsageError
from dureader.model.config import Config
from dureader.model.folder import Model
from dureader.model.importers.encoders import fetch_encoder
from dureader.model.network import assign_weights
from dureader.preprocess import vocabulary
from dureader.training.job import Job

log = logging.getLogger(__name__)


def new_model(job: Job) -> Model:
    recipe, prepared = job.recipe, _prepared(job)
    config = Config(
        recipe=recipe, rank_prior=prepared.rank_prior.prior, apply_prior=not recipe.sees_rank
    )
    log.info("rank prior: %s", " ".join(f"{share:.3f}" for share in config.rank_prior))
    paddle.seed(recipe.training.random_seed + 1)  # to Paddle, 0 means no seed
    if recipe.network.encoder:
        files = fetch_encoder(recipe.network.encoder, recipe.network.encoder_layers)
        config.encoder = files.description
        model = Model.create(config, files.subwords)
        weights = dict(model.network.reader.encoder.named_parameters())
        assign_weights(weights, files.weights, f"the encoder {recipe.network.encoder}")
        return model
    # A network without word vectors needs no words.
    words = prepared.vocabulary.limited(
        recipe.network.max_vocab if recipe.network.embed_size else 1
    )
    model = Model.create(config, words)
    if path := recipe.training.word_vectors:
        if not recipe.network.embed_size:
            raise UsageError("--word_vectors needs an --embed_size above 0")
        table = read_vectors(path, job.trainset.encoding, words, recipe.network.embed_size)
        model.network.reader.words.weight.set_value(table)
    return model


def _prepared(job: Job) -> Prepared:
    """From `vocab_dir` if that is empty or of this data. Other data's is never replaced."""
    key = preparation_key(job.trainset, job.recipe.text, job.left_out)
    job.cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(job.cache_dir / "prepare.lock"):
        folder, keys = job.vocab_dir, (key, limited_key(key, job.recipe.network.max_vocab))
        if folder and (folder / vocabulary.FILE).exists() and stored_key(folder) not in keys:
            if job.trust_vocab_dir:
                log.warning("using %s, which was prepared from other data or settings", folder)
                return Prepared.load(folder)
            log.info(
                "%s was prepared from other data or settings, so this run counts its own", folder
            )
            folder = None
        folder = folder or job.cache_dir / f"prepared-{key}"
        if stored_key(folder) not in keys:
            prepare(job.trainset, job.recipe.text, job.left_out).save(folder, key)
        return Prepared.load(folder)
