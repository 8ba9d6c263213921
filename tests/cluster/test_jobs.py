"""The job queue by itself."""

import pytest

from tdleaf.cluster.jobs import JobQueue
from tdleaf.errors import TdleafError


def drain(jobs):
    return [job.method for job in iter(lambda: jobs.take(0), None)]


def test_the_oldest_job_goes_first_even_when_it_was_put_back():
    jobs = JobQueue()
    for method in ("slow", "lost", "waiting", "newest"):
        jobs.add(method)
    slow, lost = jobs.take(0), jobs.take(0)
    jobs.retry(lost, "died")
    jobs.duplicate(slow)
    assert drain(jobs) == ["slow", "lost", "waiting", "newest"]
    assert jobs.repeated == 2


def test_the_first_answer_counts():
    jobs = JobQueue()
    answer = jobs.add("rollout")
    job = jobs.take(0)
    job.finish("first")
    job.finish("second")
    job.fail(TdleafError("too late"))
    assert answer.result(0) == "first"


def test_an_answered_job_is_not_done_again():
    jobs = JobQueue()
    jobs.add("rollout")
    job = jobs.take(0)
    jobs.duplicate(job)
    job.finish("games")
    jobs.retry(job, "died")
    assert (drain(jobs), jobs.repeated) == ([], 1)


def test_the_twentieth_failure_ends_a_job():
    jobs = JobQueue()
    answer = jobs.add("rollout")
    for _ in range(19):
        jobs.retry(jobs.take(0), "died")
    assert not answer.done()
    jobs.retry(jobs.take(0), "stopped answering")
    with pytest.raises(TdleafError, match=r"20 actors failed .* the last stopped answering"):
        answer.result(0)


def test_a_batch_that_is_only_slow_never_fails_and_has_two_spare_copies():
    jobs = JobQueue()
    answer = jobs.add("rollout")
    job = jobs.take(0)
    for _ in range(100):
        jobs.duplicate(job)
    assert not answer.done()
    assert drain(jobs) == ["rollout", "rollout"]
