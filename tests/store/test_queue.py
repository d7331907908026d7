"""The state machine, on SQLite and PostgreSQL, with no processes."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from core.base.shards import Entry, Shard
from core.jobs.steps import Advance
from store import admission, jobs, keys, outputs, queue, workers
from store.errors import Conflict, Missing, QueueFull
from store.tables import Job, Key

ADMIN = keys.Caller(keys.ROOT_ID, "admin", "admin", None)
SPENT = queue.Usage(wall_seconds=2.0, core_seconds=1.0)


@pytest.fixture(autouse=True)
def _root(database):
    keys.set_root(database, "secret")


def submit(database, key_id=ADMIN.id, once=None, **options):
    return admission.submit(
        database, key_id, admission.NewJob("k", 1, {}, "count", 9, **options), once, 50
    )


def claim(database, worker="w", lease=60):
    return queue.claim(database, "count", worker, lease)


def finish(database, held, **advance):
    return queue.finish(database, held, Advance(**advance), {}, SPENT)


def sharded(database, shards, **options):
    job_id = submit(database, **options)
    finish(database, claim(database), shards=[Shard(number, 1.0) for number in range(shards)])
    return job_id


def finish_shard(database, held):
    return finish(database, held, entry=Entry(held.definition, "share"))


def counted(database, job_id):
    job_seq = outputs.locate(database, ADMIN, job_id)
    return sorted(entry.shard for entry in outputs.ledger_entries(database, job_seq))


def test_racing_workers_take_each_shard_once_and_leave_one_merge(database):
    job_id = sharded(database, 40)

    def work(_):
        merges = 0
        while held := claim(database):
            merges += held.phase == "merge"
            assert finish(database, held, result={}) if merges else finish_shard(database, held)
        return merges

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(work, range(6))) == 1
    assert counted(database, job_id) == list(range(40))
    assert jobs.get(database, ADMIN, job_id)["status"] == "succeeded"


def test_only_the_holder_of_the_newest_token_commits(database):
    job_id = sharded(database, 1)
    paused = claim(database, lease=-1)
    assert workers.release_expired(database) == 1
    successor = claim(database)
    assert workers.release_expired(database) == 0
    assert not queue.renew(database, paused, 0.5, 60)
    assert not outputs.append_rows(database, paused, 0, [{"late": 1}])
    queue.fail(database, paused, "too late")
    assert not finish_shard(database, paused)
    assert finish_shard(database, successor)
    assert counted(database, job_id) == [0]


def test_three_crashes_fail_a_job_and_stops_cost_nothing(database):
    job_id = submit(database)
    for crash in [None, None, None, "by SIGKILL", "by SIGKILL", None, "by SIGSEGV"]:
        assert claim(database)
        workers.release_workers(database, ["w"], crash)
    job = jobs.get(database, ADMIN, job_id)
    assert job["status"] == "failed"
    assert "died 3 times" in job["error"]["detail"]
    assert claim(database) is None


def test_a_retry_keeps_finished_shards(database):
    job_id = sharded(database, 3)
    finish_shard(database, claim(database))
    interrupted = claim(database)
    jobs.cancel(database, ADMIN, job_id)
    assert not queue.renew(database, interrupted, 0, 60)
    assert claim(database) is None
    jobs.retry(database, ADMIN, job_id)
    assert [claim(database).definition, claim(database).definition] == [1, 2]
    assert counted(database, job_id) == [0]


def test_a_step_that_starts_again_starts_its_rows_again(database):
    job_id = submit(database)
    outputs.append_rows(database, claim(database), 0, [{"try": 1}] * 3)
    workers.release_workers(database, ["w"])
    outputs.append_rows(database, claim(database), 0, [{"row": n} for n in range(4500)])
    job_seq = outputs.locate(database, ADMIN, job_id)
    rows = [json.loads(line)["row"] for line in outputs.some_rows(database, job_seq, 1999, 9999)[0]]
    assert rows == list(range(1999, 4500))


def test_a_keys_jobs_take_turns(database):
    large = sharded(database, 10)
    small = submit(database)
    assert [claim(database).job_id for _ in range(3)] == [large, small, large]


def test_one_keys_flood_does_not_starve_another(database):
    for _ in range(20):
        submit(database)
    other = submit(database, keys.create(database, ADMIN, "other", "user")["id"])
    assert other in [claim(database).job_id for _ in range(3)]


def test_each_student_of_a_key_has_turns_and_a_limit(database):
    for _ in range(50):
        submit(database, party="ada")
    with pytest.raises(QueueFull, match="a student may have 50"):
        submit(database, party="ada")
    others = {submit(database, party="bob"), submit(database)}
    assert others <= {claim(database).job_id for _ in range(4)}


def test_the_time_left_follows_the_pace_of_finished_shards(database):
    workers.announce(database, {"a": "count", "b": "count"}, 60)
    job_id = sharded(database, 10)
    for _ in range(2):
        finish_shard(database, claim(database))
    job = jobs.get(database, ADMIN, job_id)
    assert (job["progress"], job["seconds_left"]) == (0.2, 8 * SPENT.wall_seconds / 2)


def test_a_queued_job_says_why(database):
    first, second = submit(database), submit(database)
    assert (
        "no worker is serving the count lane" in jobs.get(database, ADMIN, first)["queued_because"]
    )
    workers.announce(database, {"w": "count"}, 60)
    assert jobs.get(database, ADMIN, second)["queued_because"].endswith("ahead of it: 1")


def test_racing_repeats_of_a_request_make_one_job(database):
    with ThreadPoolExecutor(6) as pool:
        made = set(
            pool.map(
                lambda _: submit(database, once=admission.IdempotencyKey("t", "same")), range(6)
            )
        )
    with pytest.raises(Conflict):
        submit(database, once=admission.IdempotencyKey("t", "different"))
    with database.read() as connection:
        assert set(connection.scalars(select(Job.id))) == made
    assert len(made) == 1


def test_reused_jobs_keep_the_ledger_when_the_first_is_deleted(database):
    first = submit(database, reusable=True)
    finish(database, claim(database), result={"count": "7"}, entry=Entry(0, "share"))
    later = [submit(database, reusable=True) for _ in range(3)]
    for gone in (first, later.pop(0)):
        jobs.remove(database, ADMIN, gone)
        assert [counted(database, job_id) for job_id in later] == [[0]] * len(later)
    assert jobs.get(database, ADMIN, submit(database, reusable=True))["result"] == {"count": "7"}


def test_a_download_is_whole_or_fails_whatever_is_deleted(database, monkeypatch):
    def downloads(job_id):
        job_seq = outputs.locate(database, ADMIN, job_id)
        both = outputs.row_lines(database, job_seq, 0, 3), outputs.ledger_entries(database, job_seq)
        assert all(map(next, both))
        return both

    monkeypatch.setattr(outputs, "CHUNK_ROWS", 1)
    first = sharded(database, 3, reusable=True)
    for _ in range(3):
        finish_shard(database, claim(database))
    outputs.append_rows(database, merge := claim(database), 0, [{"row": n} for n in range(3)])
    finish(database, merge, result={})
    of_first, of_second = downloads(first), downloads(submit(database, reusable=True))
    jobs.remove(database, ADMIN, first)
    assert [len(list(rest)) for rest in of_second] == [2, 2]
    for rest in of_first:
        with pytest.raises((Missing, Conflict), match="job"):
            list(rest)


def test_an_overrun_moves_a_job_to_its_slow_lane_and_hidden_work_to_bulk(database):
    for kind, lifetime, lane in (("train", None, "train"), ("grade", 60, "bulk")):
        job = admission.NewJob(kind, 1, {}, "quick", 0.1, lifetime=lifetime)
        job_id = admission.submit(database, ADMIN.id, job, None, 9)
        overrun = queue.claim(database, "quick", "w", 60)
        assert workers.release_overrun(database, token=overrun.token) == 1
        assert not finish(database, overrun, result={})
        assert queue.claim(database, "quick", "w", 60) is None
        assert queue.claim(database, lane, "v", 60).job_id == job_id


def test_revoking_a_key_cancels_its_jobs_but_not_its_courses_grading(database):
    key_id = keys.create(database, ADMIN, "teacher", "instructor")["id"]
    submit(database, key_id)
    running, _ = claim(database), submit(database, key_id)
    spared = {submit(database, key_id, lifetime=1e9), submit(database)}
    assert jobs.cancel_revoked(database, 60) == 0
    keys.revoke(database, ADMIN, key_id)
    assert jobs.cancel_revoked(database, 60) == 2
    assert not queue.renew(database, running, 0, 60)
    assert {held.job_id for held in iter(lambda: claim(database), None)} == spared


def test_keys_are_stored_only_as_hashes(database):
    secret = keys.create(database, ADMIN, "name", "user")["key"]
    with database.read() as connection:
        assert secret not in str(connection.execute(select(Key)).all())
        assert connection.scalar(select(func.count()).select_from(Key)) == 2
    assert keys.authenticate(database, secret).name == "name"
