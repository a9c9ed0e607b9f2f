import pytest
from fabric.standin.rest import Ending
from fabric.standin.server import REQUEST_ID, Answer, error, throttled
from tools import lakewash

SUBMIT = "^POST .*RunNotebook"


@pytest.fixture
def on(fabric):
    fabric.add_item(fabric.workspace, "Notebook", "limpieza")
    return lambda verb, *more: lakewash("fabric", verb, "Ventas", "limpieza", *more)


def only_job(fabric):
    (job,) = fabric.jobs.values()
    return job


def test_run_prints_the_id_and_status_follows_it(fabric, on):
    job = on("run").out.strip()
    assert job == only_job(fabric).id
    looks = [on("status", job) for _ in range(3)]
    assert [(one.code, one.out) for one in looks] == [(0, "NotStarted\n"), (0, "InProgress\n"), (0, "Completed\n")]


def test_waiting_respects_retry_after_and_gives_the_exit_value(fabric, on, waits):
    fabric.execute = lambda job: Ending(exit_value="42")
    done = on("run", "--wait", "--json")
    id = only_job(fabric).id
    times = {"started": "2026-06-01T10:00:00Z", "ended": "2026-06-01T10:03:00Z"}
    assert (
        done.json
        == {"id": id, "status": "Completed", "reason": None, "message": f"Job {id} completed.", "exit_value": "42"}
        | times
    )
    assert (done.code, waits, "1:10 InProgress" in done.err) == (0, [60, 10, 10], True)


@pytest.mark.parametrize(
    ("ending", "told"),
    [
        (
            Ending("Failed", reason="Out of memory."),
            f"failed: JobInstanceStatusFailed: Out of memory. (request id {REQUEST_ID})",
        ),
        (Ending("Cancelled"), "was cancelled"),
        (Ending("Deduped"), "was skipped, since the notebook was already running"),
        (Ending("Evicted"), "ended as Evicted"),
    ],
)
def test_every_bad_ending_fails_with_its_reason(fabric, on, ending, told):
    fabric.execute = lambda job: ending
    done = on("run", "--wait")
    assert (done.code, done.out, told in done.err) == (3, f"{only_job(fabric).id}\n", True)
    status = on("status", done.out.strip(), "--json")
    assert (status.code, status.json["status"], told in status.json["message"]) == (3, ending.status, True)


def test_a_timeout_leaves_the_job_and_says_how_to_cancel_it(fabric, on, waits):
    fabric.execute = lambda job: None
    done = on("run", "--wait", "--timeout", "5")
    assert (done.code, sum(waits), "Timed out after 5 minutes" in done.err) == (3, 300, True)
    cancelled = lakewash(*done.err.partition("To cancel it: lakewash")[2].split())
    assert (cancelled.code, cancelled.out, only_job(fabric).ending.status) == (0, "Cancelled\n", "Cancelled")


def test_cancelling_a_job_that_ended_meanwhile_tells_how_it_ended(fabric, on):
    job = on("run").out.strip()
    fabric.fail("cancel$", error(400, "JobAlreadyCompleted"))
    done = on("cancel", job)
    assert (done.code, done.out) == (0, "Completed\n")


def test_a_short_outage_and_a_dropped_cancellation_are_got_over(fabric, on):
    fabric.fail("^GET .*/instances/", times=20)
    assert on("run", "--wait").code == 0
    fabric.fail("cancel$")
    assert on("cancel", on("run").out.strip()).out == "Cancelled\n"


def test_losing_sight_of_a_job_says_how_to_find_it(fabric, on):
    fabric.fail("^GET .*/instances/", times=1000)
    done = on("run", "--wait", "--json")
    assert (done.code, done.json["message"].endswith(only_job(fabric).id)) == (3, True)


def test_parameters_are_typed_without_loss(fabric, on):
    given = ["A=true", "B=12", "C=1.5", "D=007", "E=1.10", "F:string=12", "G=a=b\n'ñ'", "H=", "I=nan", "J:float=2"]
    on("run", *(word for one in given for word in ("--param", one)))
    expected = {
        "A": True,
        "B": 12,
        "C": 1.5,
        "D": "007",
        "E": "1.10",
        "F": "12",
        "G": "a=b\n'ñ'",
        "H": "",
        "I": "nan",
        "J": 2.0,
    }
    assert repr(only_job(fabric).parameters) == repr(expected)


@pytest.mark.parametrize("given", [["A"], ["1A=2"], ["A:int=x"], ["A:list=x"], ["A=1", "A=2"]])
def test_a_bad_parameter_starts_nothing(fabric, on, given):
    assert (on("run", *(word for one in given for word in ("--param", one))).code, fabric.log) == (2, [])


def test_a_job_id_cannot_lead_to_another_path(fabric, on):
    assert (on("cancel", "../../x").code, fabric.seen("jobs")) == (2, [])


@pytest.mark.parametrize("carried_out", [True, False])
@pytest.mark.parametrize(
    "answer", [None, error(500, "InternalError"), error(503, "Busy", Retry_After=1)], ids=["dropped", "500", "503"]
)
def test_a_submission_in_doubt_starts_one_job(fabric, on, answer, carried_out):
    earlier = on("run").out.strip()
    fabric.fail(SUBMIT, answer, carried_out=carried_out)
    done = on("run")
    assert (done.code, [*fabric.jobs]) == (0, [earlier, done.out.strip()])
    assert len(fabric.seen(SUBMIT)) == 3 - carried_out


def test_a_submission_is_not_repeated_when_the_jobs_cannot_be_listed(fabric, on):
    fabric.fail("^GET .*/instances$", Answer(200, {"value": []}))
    fabric.fail("^GET .*/instances$", times=100)
    fabric.fail(SUBMIT, carried_out=True)
    done = on("run")
    assert (done.code, len(fabric.seen(SUBMIT)), "may have started" in done.err) == (3, 1, True)


def test_a_job_is_found_when_its_location_has_no_id(fabric, on):
    fabric.fail(SUBMIT, Answer(202, b"", {"Location": "/jobs/instances?jobType=RunNotebook"}), carried_out=True)
    assert on("run").out == f"{only_job(fabric).id}\n"


def test_a_throttled_submission_is_repeated_after_the_wait(fabric, on, waits):
    fabric.fail(SUBMIT, throttled(33))
    assert (on("run").out, waits) == (f"{only_job(fabric).id}\n", [33])


def test_a_full_capacity_is_explained(fabric, on):
    fabric.fail(SUBMIT, error(430, "TooManyRequestsForCapacity"))
    done = on("run")
    assert (done.code, fabric.jobs, "capacity is full" in done.err) == (3, {}, True)
