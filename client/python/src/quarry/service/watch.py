"""Follows a job to its end, across broken connections."""

import math
import time
from collections.abc import Iterator

from quarry.errors import NoServer, Unfinished
from quarry.service.connection import Connection, Outage, log
from quarry.v1 import jobs_pb2
from quarry.v1.jobs_pb2 import JobStatus


def has_ended(status: JobStatus) -> bool:
    return status.state in (JobStatus.STATE_SUCCEEDED, JobStatus.STATE_FAILED, JobStatus.STATE_CANCELLED)


def follow(
    connection: Connection, job_id: str, rows: int, timeout: float | None
) -> Iterator[jobs_pb2.WatchJobResponse]:
    """The replies with each event once. The last has the final status."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    request = jobs_pb2.WatchJobRequest(id=job_id, after_rows=[0] * rows)
    outage = Outage(connection)
    warned = {""}
    while (left := deadline - time.monotonic()) > 0:
        with outage.tolerated(until=deadline):
            call = connection.jobs.WatchJob(request, None if timeout is None else left, connection.metadata)
            try:
                for reply in call:
                    outage.end()
                    _advance(request, reply)
                    for warning in _warnings_in(reply) - warned:
                        warned.add(warning)
                        log.warning("job %s: %s", job_id, warning)
                    yield reply
                    if has_ended(reply.status):
                        return
            finally:
                call.cancel()
            if not outage.may_go_on():
                raise NoServer(f"the coordinator at {connection.endpoint.server} is stopping")
    raise Unfinished(f"job {job_id} has not ended within {timeout:g} s, and goes on")


def _advance(request: jobs_pb2.WatchJobRequest, reply: jobs_pb2.WatchJobResponse) -> None:
    if reply.HasField("status"):
        request.revision = reply.status.revision
    if not reply.events:
        return
    if not request.after_rows:
        request.after = reply.events[-1].number
        return
    # A scan may have gained rows.
    request.after_rows.extend([0] * (reply.row + 1 - len(request.after_rows)))
    request.after_rows[reply.row] = reply.events[-1].number


def _warnings_in(reply: jobs_pb2.WatchJobResponse) -> set[str]:
    return {reply.status.warning, reply.row_status.warning, *(event.configuration.warning for event in reply.events)}
