"""The model that a run starts from."""

import logging
from pathlib import Path

import paddle
from filelock import FileLock
from msgspec.structs import replace

from dureader import extensions
from dureader.baseline import vocabulary
from dureader.errors import UsageError
from dureader.models.config import Config
from dureader.models.model import Model
from dureader.models.preparation import Prepared, limited_key, preparation_key, prepare, stored_key
from dureader.models.recipes import GIVEN
from dureader.models.sources import config_of
from dureader.training.job import Job

log = logging.getLogger(__name__)


def first_model(job: Job, checkpoint: Path | None) -> Model:
    paddle.seed(job.recipe.training.random_seed + 1)  # to Paddle, 0 means no seed
    source = checkpoint or job.load_dir
    if source is None:
        model = _new_model(job)
    else:
        config = config_of(source, job.recipe.network.network)
        config = replace(config, recipe=job.recipe)
        if checkpoint is None:  # they were chosen for weights that are about to change
            config = replace(config, calibration=None, section_calibration=None, yesno_label=None)
        model = Model.load(source, config, to_train=True)
    if job.prior is not None:
        model.config.given_prior, model.config.apply_prior = job.prior == GIVEN, bool(job.prior)
        if job.prior and job.prior != GIVEN:
            model.config.rank_prior = list(job.prior)
    return model


def _new_model(job: Job) -> Model:
    recipe, prepared = job.recipe, _prepared(job)
    config = Config(
        recipe=recipe, rank_prior=prepared.rank_prior.prior, apply_prior=not recipe.sees_rank
    )
    log.info("rank prior: %s", " ".join(f"{share:.3f}" for share in config.rank_prior))
    if recipe.network.encoder:
        from dureader.models.with_encoder import new_model

        return new_model(config)
    # A network without word vectors needs no words.
    size = recipe.network.embed_size
    words = prepared.vocabulary.limited(recipe.network.max_vocab if size else 1)
    model = Model.create(config, words)
    if path := recipe.training.word_vectors:
        if model.words is None:
            raise UsageError("--word_vectors needs an --embed_size above 0")
        vectors = extensions.word_vectors.read_vectors(path, job.trainset.encoding, words, size)
        model.words.weight.set_value(vectors)
    return model


def _prepared(job: Job) -> Prepared:
    """From `vocab_dir` if that is of this data, and to it if it is empty. It is never replaced."""
    key = preparation_key(job.trainset, job.recipe.text, job.left_out)
    folder = job.vocab_dir
    if folder and (folder / vocabulary.FILE).exists():
        if stored_key(folder) in (key, limited_key(key, job.recipe.network.max_vocab)):
            return Prepared.load(folder)
        if job.trust_vocab_dir:
            log.warning("using %s, which was prepared from other data or settings", folder)
            return Prepared.load(folder)
        log.info("%s was prepared from other data or settings, so this run counts its own", folder)
        folder = None
    cached = job.cache_dir / f"prepared-{key}"
    job.cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(job.cache_dir / "prepare.lock"):
        if stored_key(cached) != key:
            prepare(job.trainset, job.recipe.text, job.left_out).save(cached, key)
    prepared = Prepared.load(cached)
    if folder and job.cluster.is_writer:
        prepared.save(folder, key)
    return prepared
