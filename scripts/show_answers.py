"""Shows a few questions with their predicted and reference answers: show_answers.py PRED DEVSET"""

import itertools
import sys

from dureader.data.inputs import Inputs
from dureader.data.predictions import read_predictions
from dureader.data.reading import read_records
from dureader.files.terminal import printable

if __name__ == "__main__":
    pairs = zip(
        read_records(Inputs(sys.argv[2:])), read_predictions(Inputs(sys.argv[1:2])), strict=True
    )
    for (record, _), prediction in itertools.islice(pairs, 4):
        print("question: ", printable(record.question))
        print("answer:   ", printable(prediction.answers[0][:80]))
        print("reference:", printable((record.answers or [""])[0][:80]), end="\n\n")
