import threading

import pytest

from dureader.model import lanes
from dureader.model.answering import Answerer
from helpers import dureader, read_lines, train

pytestmark = pytest.mark.skipif(lanes._mkl() is None, reason="this Paddle has no MKL")


def test_lanes_run_together_and_divide_the_threads(monkeypatch):
    mkl, together = lanes._mkl(), threading.Barrier(2, timeout=60)
    monkeypatch.setattr(lanes, "_mkl_threads", lambda: 6)
    before = mkl.MKL_Get_Max_Threads()

    def work(item):
        together.wait()
        return item, mkl.MKL_Set_Num_Threads_Local(3)  # returns this thread's old setting

    assert lanes.map_in_lanes(work, range(4), 2) == [(n, 3) for n in range(4)]
    assert mkl.MKL_Get_Max_Threads() == before


def test_a_lanes_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        lanes.map_in_lanes(lambda n: 1 / n, [2, 1, 0, 3], 2)


@pytest.mark.parametrize("recipe", ["baseline", "small"])
def test_lanes_change_no_answer_and_hold_one_batch(sample, monkeypatch, recipe):
    train(sample, "run", "--recipe", recipe)
    answer_batch, sizes = Answerer._answer_batch, []

    def counting(self, questions, count):
        sizes.append(len(questions))
        return answer_batch(self, questions, count)

    def predict(threads):
        monkeypatch.setattr(lanes, "_mkl_threads", lambda: threads)
        sizes.clear()
        data = "--testset", sample / "search.test.json"
        dureader("predict", "--load_dir", "run/1", *data, "--use_gpu", "false")
        return read_lines("data/results/test_result.json"), max(sizes)

    monkeypatch.setattr(Answerer, "_answer_batch", counting)
    alone, batch = predict(1)
    assert batch == 4
    assert predict(2) == (alone, 2)
    assert predict(16) == (alone, 1)
