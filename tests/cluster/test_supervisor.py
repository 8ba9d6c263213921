"""Supervisors of slow, frozen and dead actors. The actors are stand-ins, so Ray is not started."""

from concurrent.futures import Future

import pytest
from ray.exceptions import GetTimeoutError, RayActorError, RayError, RayTaskError

from tdleaf.cluster.fingerprint import fingerprint
from tdleaf.cluster.jobs import JobQueue
from tdleaf.cluster.supervisor import ActorSupervisor, Timeouts
from tdleaf.errors import InputError, TdleafError
from tests.helpers import wait_for

QUICK = Timeouts(poll=0.002, silence=0.02, placing=0.02, compiling=0.02, least_patience=0.02)
SECONDS = 5  # that a test waits for what should take a moment


class StandIn:
    """A method's reply is a value, an error, a future, or a function of the call's arguments."""

    node_id, node_name = "id", "the node"

    def __init__(self, **replies):
        healthy = {"fingerprint": fingerprint(), "prepare": None, "is_working": True}
        self.replies = healthy | {"rollout": "games"} | replies
        self.calls, self.cancelled, self.is_killed = [], [], False

    def call(self, method, *arguments):
        reply = self.replies[method]
        self.calls.append(method)
        return reply(*arguments) if callable(reply) else reply

    def get(self, answer, timeout):
        if isinstance(answer, Exception):
            raise answer
        try:
            return answer.result(timeout) if isinstance(answer, Future) else answer
        except TimeoutError:
            raise GetTimeoutError from None

    def cancel(self, answer):
        self.cancelled.append(answer)

    def copy(self, argument):
        return f"new {argument}"

    def kill(self):
        self.is_killed = True


def raised(cause):
    # Given no address, Ray would look for this machine's by way of a public DNS server.
    return RayTaskError("method", f"Traceback:\n{cause!r}", cause, "worker", ip="127.0.0.1")


def has_ended(supervisor):
    supervisor.join(SECONDS)
    return not supervisor.is_alive() and not supervisor.is_ready


def wait_for_pings(actor, count):
    wait_for(lambda: actor.calls.count("is_working") >= count, SECONDS)


@pytest.fixture
def jobs():
    return JobQueue()


@pytest.fixture
def supervise(jobs):
    started = []

    def start(actor):
        started.append(ActorSupervisor(actor, jobs, "folder", QUICK))
        started[-1].start()
        return started[-1]

    yield start
    for supervisor in started:
        supervisor.is_stopped = True
        supervisor.join(SECONDS)


@pytest.fixture
def slowed(jobs, supervise):
    """An actor that has shown its usual pace, and answers pings but not yet its second job."""
    actor = StandIn()
    supervisor = supervise(actor)
    jobs.add("rollout").result(SECONDS)
    actor.replies["rollout"] = Future()
    return actor, supervisor, jobs.add("rollout")


@pytest.mark.parametrize(
    ("replies", "fate"),
    [
        ({"rollout": RayActorError()}, "died"),
        ({"rollout": Future(), "is_working": RayActorError()}, "died"),
        ({"rollout": Future(), "is_working": Future()}, "stopped answering"),
    ],
    ids=["dead", "dead when pinged", "frozen"],
)
def test_a_lost_actors_job_goes_to_another(jobs, supervise, caplog, replies, fate):
    answer, lost = jobs.add("rollout"), StandIn(**replies)
    assert has_ended(supervise(lost))
    assert lost.is_killed
    assert f"An actor on the node {fate}." in caplog.text
    supervise(StandIn())
    assert (answer.result(SECONDS), jobs.repeated) == ("games", 1)


def test_a_slow_actor_is_raced_and_dropped_if_it_never_answers(supervise, slowed, caplog):
    actor, supervisor, answer = slowed
    wait_for_pings(actor, 1)
    supervise(StandIn(rollout="the rival's games"))
    assert answer.result(SECONDS) == "the rival's games"
    assert has_ended(supervisor)
    assert "stalled" in caplog.text


def test_a_slow_actor_with_no_rival_is_waited_for(jobs, slowed):
    actor, supervisor, answer = slowed
    wait_for_pings(actor, 15 * QUICK.least_patience / QUICK.poll)
    actor.replies["rollout"].set_result("late games")
    assert (answer.result(SECONDS), jobs.repeated) == ("late games", 1)
    wait_for(lambda: supervisor.busy_seconds > 10 * QUICK.least_patience, SECONDS)


def test_a_first_job_is_not_raced_since_no_pace_is_known(jobs, supervise):
    actor = StandIn(rollout=Future())
    jobs.add("rollout")
    supervise(actor)
    wait_for_pings(actor, 3 * QUICK.least_patience / QUICK.poll)
    assert jobs.repeated == 0


def test_an_idle_actor_that_owes_an_answer_is_sent_new_copies_once(jobs, supervise):
    answers = {"weights": Future(), "new weights": Future()}
    actor = StandIn(rollout=answers.get, is_working=False)
    answer = jobs.add("rollout", "weights")
    supervise(actor)
    wait_for_pings(actor, 10)
    answers["new weights"].set_result("games")
    assert answer.result(SECONDS) == "games"
    assert actor.cancelled == [answers["weights"]]


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        (InputError("no such engine"), "on the node: no such engine"),
        (KeyError("a bug"), "on the node: KeyError('a bug')"),
    ],
)
def test_a_job_that_raises_fails_at_once_and_its_actor_goes_on(jobs, supervise, cause, message):
    supervise(StandIn(evaluate=raised(cause)))
    error = jobs.add("evaluate").exception(SECONDS)
    assert (type(error), str(error), jobs.repeated) == (TdleafError, message, 0)
    assert jobs.add("rollout").result(SECONDS) == "games"


def test_a_job_whose_weights_were_lost_is_tried_again(jobs, supervise):
    replies = [raised(RayError("the object is lost")), "games"]
    supervise(StandIn(rollout=lambda: replies.pop(0)))
    assert jobs.add("rollout").result(SECONDS) == "games"


def test_a_job_that_kills_every_actor_fails_in_the_end(jobs, supervise):
    answer = jobs.add("rollout")
    for _ in range(20):
        assert has_ended(supervise(StandIn(rollout=RayActorError())))
    assert str(answer.exception(0)) == "20 actors failed on one batch; the last died"


@pytest.mark.parametrize(
    ("replies", "refusal"),
    [
        ({"fingerprint": fingerprint() | {"numpy": "1.0"}}, "its numpy is 1.0"),
        ({"fingerprint": RayActorError(None, "no module", True)}, "cannot run tdleaf: no module"),
        ({"prepare": raised(OSError("disk full"))}, "cannot run tdleaf: OSError('disk full')"),
    ],
    ids=["other libraries", "cannot start", "cannot prepare"],
)
def test_an_unfit_node_is_refused_and_given_no_job(jobs, supervise, replies, refusal):
    jobs.add("rollout")
    supervisor = supervise(StandIn(**replies))
    assert has_ended(supervisor)
    assert refusal in supervisor.refusal
    assert jobs.take(0)


@pytest.mark.parametrize("method", ["fingerprint", "prepare"])
@pytest.mark.parametrize("reply", [RayActorError(), Future()], ids=["dead", "frozen"])
def test_an_actor_lost_as_it_starts_does_not_count_against_its_node(supervise, method, reply):
    supervisor = supervise(StandIn(**{method: reply}))
    assert has_ended(supervisor)
    assert supervisor.refusal == ""


def test_a_stopped_supervisor_leaves_a_long_job_quietly(slowed, caplog):
    actor, supervisor, _ = slowed
    wait_for_pings(actor, 1)
    supervisor.is_stopped = True
    assert has_ended(supervisor)
    assert actor.is_killed
    assert caplog.text == ""
