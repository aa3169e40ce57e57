"""Moves files to and from a coordinator. A transfer that breaks goes on where it was."""

import hashlib
import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import grpc

from quarry.errors import BadInput, QuarryError
from quarry.service.connection import Connection, Outage, code_of
from quarry.v1 import blobs_pb2

_CHUNK_BYTES = 1 << 20
_VERIFY_TIMEOUT = 1800.0


def blob_name(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def upload(connection: Connection, path: Path, blob: str) -> None:
    """Does nothing if the coordinator has the blob."""
    # If the bytes do not fit the name, what an earlier upload left may be at fault. The refusal removes that.
    mismatches = 0
    while mismatches < 2:
        try:
            return _send(connection, path, blob)
        except QuarryError as fault:
            if code_of(fault) == grpc.StatusCode.ABORTED:
                # Another client is sending the same file.
                time.sleep(0.25)
            elif code_of(fault) == grpc.StatusCode.DATA_LOSS:
                mismatches += 1
            else:
                raise
    raise BadInput(f"{path} changed while it was read; submit again when nothing writes to it")


def _send(connection: Connection, path: Path, blob: str) -> None:
    def messages(offset: int) -> Iterator[blobs_pb2.WriteBlobRequest]:
        yield blobs_pb2.WriteBlobRequest(resumes=blob, offset=offset, size=path.stat().st_size)
        with path.open("rb") as file:
            file.seek(offset)
            while chunk := file.read(_CHUNK_BYTES):
                yield blobs_pb2.WriteBlobRequest(data=chunk)
        yield blobs_pb2.WriteBlobRequest(name=blob)

    outage = Outage(connection)
    furthest = 0
    while True:
        with outage.tolerated():
            if is_held(connection, blob):
                return
            offset = connection.call(connection.blobs.StatUpload, blobs_pb2.StatBlobRequest(name=blob)).size
            if offset > furthest:
                furthest = offset
                outage.end()
            connection.blobs.WriteBlob(messages(offset), metadata=connection.metadata)
            return


def is_held(connection: Connection, blob: str) -> bool:
    """The coordinator verifies its copy, and sets a damaged one aside."""
    request = blobs_pb2.StatBlobRequest(name=blob, verify=True)
    try:
        connection.patiently(lambda: connection.call(connection.blobs.StatBlob, request, _VERIFY_TIMEOUT))
    except QuarryError as fault:
        if code_of(fault) in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.DATA_LOSS):
            return False
        raise
    return True


@contextmanager
def downloaded(connection: Connection, blob: str) -> Iterator[IO[bytes]]:
    """A temporary copy, verified against its name."""
    digest = hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        for chunk in _chunks(connection, blob, 0, _size_of(connection, blob)):
            digest.update(chunk)
            file.write(chunk)
        if digest.hexdigest() != blob:
            raise QuarryError(f"the coordinator's blob {blob} is damaged")
        file.seek(0)
        yield file


def _size_of(connection: Connection, blob: str) -> int:
    request = blobs_pb2.StatBlobRequest(name=blob)
    return connection.patiently(lambda: connection.call(connection.blobs.StatBlob, request)).size


def _chunks(connection: Connection, blob: str, offset: int, end: int) -> Iterator[bytes]:
    outage = Outage(connection)
    while offset < end:
        with outage.tolerated():
            request = blobs_pb2.ReadBlobRequest(name=blob, offset=offset, size=end - offset)
            for reply in connection.blobs.ReadBlob(request, metadata=connection.metadata):
                outage.end()
                offset += len(reply.data)
                yield reply.data


class HeldFile(io.RawIOBase):
    """A blob that is read in place, for its header."""

    def __init__(self, connection: Connection, blob: str) -> None:
        self._connection = connection
        self._blob = blob
        self._size = _size_of(connection, blob)
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._size)[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        end = min(self._offset + len(buffer), self._size)
        data = b"".join(_chunks(self._connection, self._blob, self._offset, end))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)
