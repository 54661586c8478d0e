"""The one set of settings that several models answer with. Their order does not matter."""

from collections.abc import Sequence
from math import fsum

from msgspec.structs import replace

from dureader.baseline.rank_prior import prior_of
from dureader.errors import UsageError
from dureader.models.calibration import Calibration
from dureader.models.config import Config
from dureader.models.model import Model

_READING = "extraction max_p_len top_k splitter clean max_p_num max_q_len".split()
_DECODING = ["max_a_len", "tidy", "consensus"]


def joint_config(models: Sequence[Model], has_prior: bool) -> Config:
    """Counted priors and calibrations are averaged. `has_prior` says that one is given instead."""
    first, *_ = configs = [model.config for model in models]
    _refuse_differences(configs, has_prior)
    if len({(getattr(m.vocabulary, "description", 0), m.config.bare_contexts) for m in models}) > 1:
        raise UsageError("the models of the ensemble differ in --encoder, so in their tokens")
    ranks = range(max(len(config.rank_prior) for config in configs))
    calibration = None
    if all(fits := [config.calibration for config in configs]):
        rows = [[*fit.weights, fit.threshold] for fit in fits if fit]
        *weights, threshold = map(_mean, zip(*rows, strict=True))
        calibration = Calibration(weights, threshold)
    labels = {config.yesno_label for config in configs if config.recipe.network.yesno_head}
    return replace(
        first,
        recipe=first.recipe.override(
            batch_size=min(config.recipe.training.batch_size for config in configs),
            yesno_head=bool(labels),
        ),
        rank_prior=[_mean([prior_of(c.rank_prior, rank) for c in configs]) for rank in ranks],
        calibration=calibration,
        section_calibration=None,
        yesno_label=labels.pop() if len(labels) == 1 else None,
    )


def _refuse_differences(configs: Sequence[Config], has_prior: bool) -> None:
    def settings_of(config: Config) -> dict[str, object]:
        flat = config.recipe.flat()
        prior = "given" if config.given_prior else "counted" if config.decoding_prior else "none"
        return {
            **{name: flat[name] for name in _READING},
            "rank_feature": config.recipe.sees_rank,
            "no_answer": flat["no_answer"],
            **{name: flat[name] for name in _DECODING},
            "rank_prior": has_prior or prior,
        }

    settings = list(map(settings_of, configs))
    for name in settings[0]:
        if len(values := sorted({str(own[name]) for own in settings})) > 1:
            is_free = name in (*_DECODING, "rank_prior")
            remedy = (
                "give that flag to choose one"
                if is_free
                else "they must read the same passages alike"
            )
            raise UsageError(
                f"the models of the ensemble differ in --{name} ({' and '.join(values)}); {remedy}"
            )


def _mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)
