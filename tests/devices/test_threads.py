import threading

import pytest

from dureader.devices import threads
from dureader.readers.network import NetworkAnswerer
from helpers import dureader, read_lines, train

pytestmark = pytest.mark.skipif(threads._mkl() is None, reason="this Paddle has no MKL")


def test_threads_run_together_and_divide_the_threads(monkeypatch):
    mkl, together = threads._mkl(), threading.Barrier(2, timeout=60)
    monkeypatch.setattr(threads, "_mkl_threads", lambda: 6)
    before = mkl.MKL_Get_Max_Threads()

    def work(item):
        together.wait()
        return item, mkl.MKL_Set_Num_Threads_Local(3)  # returns this thread's old setting

    assert threads.map_in_threads(work, range(4), 2) == [(n, 3) for n in range(4)]
    assert mkl.MKL_Get_Max_Threads() == before


def test_a_threads_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.map_in_threads(lambda n: 1 / n, [2, 1, 0, 3], 2)


@pytest.mark.parametrize("recipe", ["baseline", "small"])
def test_threads_change_no_answer_and_hold_one_batch(sample, monkeypatch, recipe):
    train(sample, "run", "--recipe", recipe)
    answer_batch, sizes = NetworkAnswerer._run_batch, []

    def counting(self, questions, *more, **options):
        sizes.append(len(questions))
        return answer_batch(self, questions, *more, **options)

    def predict(count):
        monkeypatch.setattr(threads, "_mkl_threads", lambda: count)
        sizes.clear()
        data = "--testset", sample / "search.test.json"
        dureader("predict", "--load_dir", "run/1", *data, "--use_gpu", "false")
        return read_lines("data/results/test_result.json"), max(sizes)

    monkeypatch.setattr(NetworkAnswerer, "_run_batch", counting)
    alone, batch = predict(1)
    assert batch == 4
    assert predict(2) == (alone, 2)
    assert predict(16) == (alone, 1)
