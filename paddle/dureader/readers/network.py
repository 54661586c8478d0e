"""Runs one model or an ensemble on Paddle."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.examples import padded
from dureader.baseline.layers import masked
from dureader.devices.runtime import default_buckets, network_in_use, on_gpu
from dureader.devices.threads import map_in_threads, parallel_batches
from dureader.extensions.batches import Batch, make_batch, weighted_loss
from dureader.extensions.network import Output, decode
from dureader.files.parallel import ahead, chunked
from dureader.models.model import Model
from dureader.models.recipes import Prior
from dureader.readers.questions import Question
from dureader.readers.spans import Decoded, SpanAnswerer


class NetworkAnswerer(SpanAnswerer):
    """Several models' log-probabilities are averaged."""

    def __init__(
        self, models: Sequence[Model], prior: Prior | None = None, buckets: int = 0
    ) -> None:
        self.models, self.buckets, config = models, buckets or default_buckets(), models[0].config
        if models[1:]:
            from dureader.models.ensembles import joint_config

            config = joint_config(models, prior is not None)
        super().__init__(config, [model.vectorizer for model in models], prior)

    def run(self, questions: Sequence[Question], count: int, with_grids: bool) -> list[Decoded]:
        # Together the threads hold one batch, so they need no more memory than it does.
        size = self.recipe.training.batch_size
        threads = min(parallel_batches(), size)
        parts = list(chunked(questions, size // threads))
        work = partial(self._run_batch, count=count, with_grids=with_grids)
        with network_in_use:
            if on_gpu():  # the host lays out the next batch while the card works
                found = list(map(work, parts, ahead(self._batches, parts)))
            else:
                found = map_in_threads(lambda part: work(part, self._batches(part)), parts, threads)
        return list(chain.from_iterable(found))

    def scores(
        self, questions: Sequence[Question], batches: list[Batch] | None = None
    ) -> tuple[Output, Batch]:
        """The mean output of the models, and the batch of the first."""
        batches = batches or self._batches(questions)
        with paddle.no_grad():
            outputs = [m.network(batch) for m, batch in zip(self.models, batches, strict=True)]
        return Output(*map(_mean, zip(*outputs, strict=True))), batches[0]

    def decode(
        self, questions: Sequence[Question], output: Output, batch: Batch, count: int
    ) -> tuple[Tensor, Tensor]:
        prior = paddle.to_tensor(padded(list(map(self.weights_of, questions)), np.float32))
        decoding = self.recipe.decoding
        return decode(output, batch.may_start, prior, decoding.max_a_len, decoding.consensus, count)

    def _batches(self, questions: Sequence[Question]) -> list[Batch]:
        """One for each model."""
        examples = zip(*(question.examples for question in questions), strict=True)
        return [make_batch(of_a_model, self.buckets) for of_a_model in examples]

    def _run_batch(
        self, questions: Sequence[Question], batches: list[Batch], count: int, with_grids: bool
    ) -> list[Decoded]:
        output, batch = self.scores(questions, batches)
        places, scores = self.decode(questions, output, batch, count)
        # The only copies to the host.
        fields: dict[str, Sequence] = {"places": places.tolist(), "scores": scores.numpy()}
        if output.yesno is not None:
            fields["yesno"] = output.yesno.argmax(-1).tolist()
        if output.answerable is not None:
            fields["answerable"] = F.sigmoid(output.answerable).tolist()
        if any(example.targets for example in batch.examples):
            fields["loss"] = weighted_loss(output.start, output.end, batch.examples).tolist()
        if with_grids:
            sides = [masked(side, batch.may_start) for side in (output.start, output.end)]
            fields["grids"] = paddle.stack(sides, axis=1).numpy()
        return [Decoded(**{n: own[q] for n, own in fields.items()}) for q in range(len(questions))]


def _mean(tensors: Sequence[Tensor | None]) -> Tensor | None:
    """Of the models that have it."""
    given = [tensor for tensor in tensors if tensor is not None]
    return paddle.add_n(given) / len(given) if given[1:] else next(iter(given), None)
