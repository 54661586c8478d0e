"""Which training questions are held back."""

from msgspec import Struct

from dureader.data.records import Place

_GOLDEN = (5**0.5 - 1) / 2


class Holdout(Struct, frozen=True):
    """The questions whose mark, on a circle of length 1, lies from `low` up to `high`.

    Multiples of the golden ratio spread evenly, so each file gives its share, in one pass.
    """

    low: float = 0.0
    high: float = 0.0

    def __bool__(self) -> bool:
        return self.high > self.low

    def holds(self, place: Place) -> bool:
        return ((place.number - 1) * _GOLDEN - self.low) % 1 < self.high - self.low


def gets_negative(place: Place, share: float) -> bool:
    """Whether `--negatives` makes a copy of this question. It is independent of the holdout."""
    return place.number * 2**0.5 % 1 < share
