"""Downloads files from a coordinator. A download that breaks goes on where it was."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from quarry.errors import QuarryError
from quarry.scratch import scratch_folder
from quarry.service.connection import Connection, Outage
from quarry.v1 import blobs_pb2


@contextmanager
def downloaded(connection: Connection, blob: str) -> Iterator[IO[bytes]]:
    """A temporary copy, verified against its name."""
    digest = hashlib.sha256()
    with tempfile.TemporaryFile(dir=scratch_folder()) as file:
        for chunk in _chunks(connection, blob, _size_of(connection, blob)):
            digest.update(chunk)
            file.write(chunk)
        if digest.hexdigest() != blob:
            raise QuarryError(f"the coordinator's blob {blob} is damaged")
        file.seek(0)
        yield file


def _size_of(connection: Connection, blob: str) -> int:
    request = blobs_pb2.StatBlobRequest(name=blob)
    return connection.patiently(lambda: connection.call(connection.blobs.StatBlob, request)).size


def _chunks(connection: Connection, blob: str, end: int) -> Iterator[bytes]:
    offset = 0
    outage = Outage(connection)
    while offset < end:
        with outage.tolerated():
            request = blobs_pb2.ReadBlobRequest(name=blob, offset=offset, size=end - offset)
            for reply in connection.blobs.ReadBlob(request, metadata=connection.metadata):
                outage.end()
                offset += len(reply.data)
                yield reply.data
