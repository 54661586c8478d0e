"""`prepare` and `train`."""

import os
from pathlib import Path

from dureader import extensions
from dureader.api.options import REMEMBERED, Options
from dureader.data.holdout import Holdout
from dureader.devices.cluster import Cluster
from dureader.devices.selection import on_device
from dureader.errors import UsageError
from dureader.models import preparation
from dureader.models.overrides import continued_recipe, new_recipe, refuse_no_prior
from dureader.models.recipes import Recipe
from dureader.models.sources import locate

_AS_GIVEN = (
    "resume overwrite scorer buckets save_minutes save_interval log_interval dev_interval "
    "para_print"
).split()


def prepare(options: Options, recipe: Recipe) -> preparation.Prepared:
    folder, inputs = options.folder("vocab_dir"), options.data("trainset")
    preparation.refuse_replacing_other_files(folder)
    holdout = Holdout(0.0, recipe.training.holdout)
    prepared = preparation.prepare(inputs, recipe.text, holdout)
    is_rereadable = all(map(os.path.isfile, inputs.files()))
    key = preparation.preparation_key(inputs, recipe.text, holdout) if is_rereadable else ""
    if 0 < recipe.network.max_vocab < len(prepared.vocabulary):
        prepared.vocabulary = prepared.vocabulary.limited(recipe.network.max_vocab)
        key = preparation.limited_key(key, recipe.network.max_vocab)
    prepared.save(folder, key)
    return prepared


def train(options: Options, trust_vocab_dir: bool = True) -> Path:
    """A `vocab_dir` that is named and trusted is used even if other data was counted for it."""
    from dureader.training.job import Job

    options = resumed(options)
    is_new = not _checkpoint(options)
    options = options.for_its_data() if is_new else options
    job = Job(
        training_recipe(options),
        options.data("trainset"),
        options.folder("save_dir"),
        options.folder("cache_dir"),
        options.folder("vocab_dir"),
        trust_vocab_dir=trust_vocab_dir and bool(options.vocab_dir),
        devset=options.data("devset") if options.devset else None,
        load_dir=locate(options.load_dir[0]) if options.load_dir and is_new else None,
        must_decline=any(options.settings.get(name) for name in ("no_answer", "negatives")),
        cluster=Cluster.from_environment(),
        prior=options.prior(),
        in_int8=options.precision == "int8",
        **{name: getattr(options, name) for name in _AS_GIVEN},
        remembered={
            name: value
            for name in REMEMBERED
            if (value := getattr(options, name)) or name in options.given
        },
    )
    job.recipe.check()
    if job.prior == []:
        refuse_no_prior(job.recipe)
    with on_device(options.use_gpu):
        from dureader.training.run import train

        return train(job)


def resumed(options: Options) -> Options:
    """With the data and the options of the checkpoint, where none are given."""
    if not (checkpoint := _checkpoint(options)):
        if options.resume and not options.trainset:
            cause = f"nothing was saved in {options.folder('save_dir')}, so it cannot be resumed"
            raise UsageError(f"{cause}; run the first command again, with --resume")
        return options
    from dureader.training.run_folder import read_state

    state = read_state(checkpoint)
    data = {"trainset": state.trainset, "devset": state.devset or None}
    return options.with_defaults(data | state.options)


def training_recipe(options: Options) -> Recipe:
    if checkpoint := _checkpoint(options):
        return continued_recipe(checkpoint, options.recipe, options.settings, resuming=True)
    vectors = options.settings.get("word_vectors")
    if options.load_dir:
        if len(options.load_dir) > 1 or vectors:
            raise UsageError("training starts from one --load_dir, and keeps its word vectors")
        folder = locate(options.load_dir[0])
        return continued_recipe(folder, options.recipe, options.settings, resuming=False)
    recipe = new_recipe(options.recipe, options.settings)
    if not vectors:
        return recipe
    size = extensions.word_vectors.vector_size(vectors, options.encoding or None)
    if (wanted := options.settings.get("embed_size", size)) != size:
        raise UsageError(f"{vectors} has vectors of size {size}, not {wanted}")
    return recipe.override(embed_size=size)


def _checkpoint(options: Options) -> Path | None:
    if not options.resume:
        return None
    from dureader.training.run_folder import RunFolder

    return RunFolder(options.folder("save_dir")).newest_checkpoint()
