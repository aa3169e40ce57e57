"""A client of one coordinator."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from quarry.job_text import JobSource, job_text
from quarry.service.connection import Connection
from quarry.service.endpoint import Endpoint, find_endpoint
from quarry.service.job import Job, Status, to_status
from quarry.service.submission import submit
from quarry.v1 import jobs_pb2
from quarry.values import PathLike

_PATIENCE = 600.0
# Short, so that an address where nothing answers is found out soon.
_QUERY_TIMEOUT = 8.0


def connect(
    server: str | None = None,
    token_file: PathLike | None = None,
    ca_file: PathLike | None = None,
    *,
    profile: str | None = None,
    patience: float = _PATIENCE,
) -> "Client":
    """Dials the coordinator at HOST:PORT. What is not given comes from the environment or a profile.

    If the coordinator goes away later, submissions, waits and transfers try for `patience` seconds.
    """
    return Client(find_endpoint(server, token_file, ca_file, profile), patience)


class Client:
    """From `connect` or `local_server`. Leaving a `with` block closes it."""

    def __init__(self, endpoint: Endpoint, patience: float = _PATIENCE) -> None:
        self._connection = Connection(endpoint, patience)
        # A wrong address or token shows here, and not after ten minutes of patience.
        self.pools()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def submit(self, job: JobSource, overrides: Mapping[str, Any] | None = None) -> Job:
        """Makes a new job of a dict or a TOML file. `overrides` are as `--set`: {"generate.beta": 6.1}."""
        return Job(self._connection, submit(self._connection, job_text(job, overrides)))

    def job(self, job_id: str) -> Job:
        """By its id or its name. Another user's name is "USER/NAME"."""
        reply = self._connection.call(self._connection.jobs.GetJob, jobs_pb2.GetJobRequest(id=job_id))
        return Job(self._connection, reply.status)

    def jobs(self) -> Iterator[Status]:
        """Newest first."""
        request = jobs_pb2.ListJobsRequest()
        while True:
            page = self._connection.call(self._connection.jobs.ListJobs, request)
            yield from map(to_status, page.jobs)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def pools(self) -> jobs_pb2.ListPoolsResponse:
        """The coordinator's reply, whose `pools` are those that are connected."""
        return self._connection.call(self._connection.jobs.ListPools, jobs_pb2.ListPoolsRequest(), _QUERY_TIMEOUT)
