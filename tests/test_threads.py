import pytest

from sae_fknn import threads


@pytest.mark.parametrize(("asked", "expected"), [("1", 1), ("2,1", 2), ("99", 4), ("0", 4), ("many", 4)])
def test_threads_follow_the_environment(monkeypatch, asked, expected):
    monkeypatch.setattr(threads.os, "sched_getaffinity", lambda pid: range(4), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.thread_count() == expected
