"""Expands a job's files, and gives it to a coordinator with those that it lacks."""

import io
import json
import secrets
from pathlib import Path
from typing import IO

import grpc

from quarry.errors import BadInput, located
from quarry.formats.hdf5 import is_hdf5, require_sound
from quarry.formats.header import group_and_lattice, provenance_in
from quarry.job_file.find_files import find_files
from quarry.job_file.reading import TypedJob
from quarry.sampling import Provenance
from quarry.service.blobs import HeldFile, blob_name, is_held, upload
from quarry.service.connection import Connection, code_of
from quarry.v1 import job_pb2, jobs_pb2


def submit(connection: Connection, typed: TypedJob, extends: str = "") -> jobs_pb2.JobStatus:
    rows = [jobs_pb2.ScanRow(set=json.dumps(row.keys, ensure_ascii=False), job=row.job) for row in typed.rows]
    # The id makes the call safe to repeat.
    request = jobs_pb2.SubmitJobRequest(request_id=secrets.token_hex(16), job=typed.job, scan=rows, extends=extends)
    files = _Files(connection, typed.folder)
    for job in [request.job, *(row.job for row in request.scan)]:
        files.add_those_of(job)
    request.files.update(files.blobs)
    for name, provenance in files.headers.items():
        request.headers[name].provenance.update(provenance)

    def call() -> jobs_pb2.JobStatus:
        return connection.call(connection.jobs.SubmitJob, request)

    missing = [name for name in files.local if not is_held(connection, files.blobs[name])]
    # Asking first spares the uploads for a job that is refused.
    try:
        return connection.patiently(call)
    except BadInput as fault:
        if code_of(fault) != grpc.StatusCode.FAILED_PRECONDITION:
            raise
    for name in missing:
        upload(connection, typed.folder / name, files.blobs[name])
    return connection.patiently(call)


class _Files:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self._connection = connection
        self._folder = folder
        self.blobs: dict[str, str] = {}
        self.local: set[str] = set()
        self.headers: dict[str, Provenance] = {}

    def add_those_of(self, job: job_pb2.Job) -> None:
        if job.generate.HasField("start_file"):
            self._add_local(job.generate.start_file, "generate.start_file")
        for index, step in enumerate(job.step):
            if step.photon.HasField("file"):
                self._add_local(step.photon.file, f"step.{index}.file")
        if not job.input.files or job.input.HasField("ensemble"):
            return
        if job.input.HasField("collection"):
            self._expand_collection(job.input)
        else:
            self._expand_globs(job.input)

    def _add(self, name: str, blob: str) -> None:
        if self.blobs.setdefault(name, blob) != blob:
            raise BadInput(f'"{name}" names two different files; a request can hold only one')

    def _add_local(self, name: str, key: str) -> None:
        if name not in self.local:
            with located(f"{key}: {self._folder / name}"):
                self._add(name, blob_name(self._folder / name))
            self.local.add(name)

    def _expand_collection(self, source: job_pb2.Input) -> None:
        request = jobs_pb2.ListCollectionRequest(collection=source.collection, files=source.files)
        found = self._connection.call(self._connection.jobs.ListCollection, request)
        source.files[:] = found.files
        for name, blob in zip(found.files, found.blobs, strict=True):
            self._add(name, blob)
        with located(f"input.files: {found.files[0]}"):
            self._describe(source, io.BufferedReader(HeldFile(self._connection, found.blobs[0])))

    def _expand_globs(self, source: job_pb2.Input) -> None:
        names = []
        for index, pattern in enumerate(source.files):
            with located(f"input.files.{index}"):
                names += find_files(self._folder, pattern)
        source.files[:] = names
        with located(f"input.files: {names[0]}"), (self._folder / names[0]).open("rb") as first:
            if is_hdf5(first.read(1 << 16)):
                require_sound(self._folder / names[0])
            first.seek(0)
            self._describe(source, first)
        # The coordinator refuses a selection that is out of bounds.
        end = source.last + 1 if source.HasField("last") else None
        for name in names[source.first : end : max(source.every, 1)]:
            self._add_local(name, "input.files")

    def _describe(self, source: job_pb2.Input, first_file: IO[bytes]) -> None:
        """Fills in the group and the lattice. A worker refuses any file that contradicts them."""
        group, lattice = group_and_lattice(first_file)
        self.headers[source.files[0]] = provenance_in(first_file)
        if group and not source.HasField("group"):
            source.group = group
        if not source.lattice:
            if not lattice:
                raise BadInput("the file does not say its lattice; give lattice = [x, y, z, t] in [input]")
            source.lattice[:] = lattice
