"""The base of the Hadoop, EMR and Spark runners: datasets in a workspace, and one mrjob runner per job.

mrjob can neither stop a job on a signal nor report why a task failed, so polling is implemented here.
"""

import logging
import os
import sys
import tempfile
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, NoReturn

from mrjob.conf import combine_dicts, load_opts_from_mrjob_confs
lazy from yaml import YAMLError

from mrfsm.arrays import serialization
from mrfsm.errors import InputError, MrfsmError
from mrfsm.jobs.base import BlockJob, RecordProtocol
from mrfsm.jobs.receipts import OUTPUT, Receipt, compute_checksum
from mrfsm.jobs.task import create_task_script
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.runners.base import Runner, map_sources
from mrfsm.runners.datasets import (
    ClusterDataset,
    DeferredDataset,
    RemoteDataset,
    collect_receipts,
    find_pending_jobs,
    verify_receipt,
)
from mrfsm.runners.packed_environment import inspect_environment
from mrfsm.runners.task_failures import NON_RETRYABLE_ERRORS, read_task_errors
from mrfsm.runners.workspace import Workspace, validate_hadoop_uri
from mrfsm.signals import defer_signals
from mrfsm.storage.paths import is_remote
from mrfsm.storage.spool import BlockRef, Spool
from mrfsm.storage.stores.base import S3_ENDPOINT_VARIABLES
from mrfsm.worker_pool import WorkerPool

# The jobs depend on these, whatever the cluster's defaults.
_JOBCONF = {
    "mapreduce.output.fileoutputformat.compress": "false",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "true",
    "mapreduce.input.linerecordreader.line.maxlength": str(2**31 - 1),  # A longer line is skipped.
}

# Without a handler, mrjob's warnings would go to standard error.
logging.getLogger("mrjob").addHandler(logging.NullHandler())


class ClusterRunner(Runner[ClusterDataset]):
    # The allowed URI schemes of the workspace. "" is a local directory.
    schemes: tuple[str, ...]
    # The name of the setting in mrjob.conf that --scratch overrides.
    scratch_setting: str
    # The scheme under which the cluster's Hadoop libraries know S3. Only EMR's have s3://.
    s3_scheme = "s3a"

    def __init__(self, query: Query, reducer_count: int, workers: WorkerPool, monitor: Monitor) -> None:
        self.query, self.parallelism, self.monitor = query, reducer_count, monitor
        self._workers = workers
        self._conf_paths = None if query.mrjob_conf is None else [str(query.mrjob_conf)]
        self.conf = self._read_conf()
        self.environment = None if query.environment is None else inspect_environment(str(query.environment))
        self.workspace = Workspace(self._resolve_workspace_root())
        self._cleanup = ExitStack()
        self._cleanup.callback(self.workspace.close)
        self._job_name = self._failure_directory = ""
        self.describe_settings()  # Rejects invalid settings before anything is uploaded

    @abstractmethod
    def get_default_scratch(self, configured_uri: str | None) -> str: ...

    @abstractmethod
    def execute_job(self, settings: dict[str, Any]) -> None:
        """Run a job to completion. `settings` are the arguments of an mrjob runner."""

    @property
    def python_bin(self) -> str | list[str]:
        """The Python command of the nodes, in the form of mrjob's `python_bin` setting."""
        if self.query.python_bin or self.query.environment:
            return [str(self.query.python_bin or "environment/bin/python")]
        return self.conf.get("task_python_bin") or self.conf.get("python_bin") or self.get_default_python()

    def get_default_python(self) -> list[str]:
        return [sys.executable]

    def describe_python(self) -> str:
        return python if isinstance(python := self.python_bin, str) else " ".join(python)

    def describe_settings(self) -> dict[str, object]:
        return {
            "reducers": self.parallelism,
            "temporary files": self.workspace.uri,
            "python on nodes": self.describe_python(),
            "environment": self.environment,
        }

    def create_dataset(self, values: Iterable[object]) -> RemoteDataset:
        directory = self.workspace.create_uri("manifest")
        blocks = [serialization.encode_line(map_sources(value, self.workspace.upload_if_local)) for value in values]
        lines = [RecordProtocol().write(key, block) + b"\n" for key, block in enumerate(blocks)]
        # Each file gets one mapper. With one mapper per record, task start-up would dominate.
        mapper_count = min(len(lines), self.parallelism)
        for mapper_index in range(mapper_count):
            self.workspace.store.write(f"{directory}/{mapper_index:05}", b"".join(lines[mapper_index::mapper_count]))
        return RemoteDataset.from_directory(directory, sum(starmap(compute_checksum, enumerate(blocks))))

    def run_job[Config](self, job: type[BlockJob[Config]], dataset: ClusterDataset, config: Config) -> ClusterDataset:
        output = DeferredDataset(job, dataset, config)
        return self._run_pending_jobs(output) if job.has_reducer() else output

    def fetch_dataset(self, dataset: ClusterDataset) -> list[BlockRef]:
        records, spool = self._run_pending_jobs(dataset).iter_records(), Spool()
        with self._invalidate_cache_if_corrupt():
            block_refs = [spool.write(key, serialization.decode_line(block)) for key, block in records]
        return sorted(block_refs, key=lambda block_ref: block_ref.key)

    def close(self) -> None:
        is_failing = sys.exception() is not None
        try:
            with defer_signals():
                self._cleanup.close()
        except MrfsmError as error:
            if not is_failing:
                raise
            self.monitor.record_warning(str(error))

    def register_cleanup(self, callback: Callable[[], None]) -> None:
        self._cleanup.callback(callback)

    def get_common_settings(self) -> dict[str, Any]:
        return {
            "conf_paths": self._conf_paths,
            self.scratch_setting: f"{self.workspace.uri}/mrjob",
            "python_bin": self.python_bin,
            "task_python_bin": self.python_bin,
            # Tasks get the driver's endpoint, but never its credentials.
            "cmdenv": {name: os.environ[name] for name in S3_ENDPOINT_VARIABLES if name in os.environ}
            # Each BLAS thread would add to the virtual memory, which YARN limits.
            | {"OPENBLAS_NUM_THREADS": "1"},
            "bootstrap_mrjob": False,
            "check_input_paths": False,
            "read_logs": False,
        }

    def poll_job(self, seconds: float) -> None:
        """Sleep, then raise if the deadline has passed or a task has reported a non-retryable error."""
        time.sleep(seconds)
        self._workers.check_deadline()
        if (errors := read_task_errors(self._failure_directory)) and isinstance(errors[0], NON_RETRYABLE_ERRORS):
            raise errors[0]

    def raise_job_failure(self, reason: str) -> NoReturn:
        """Raise with the first error that a task reported, or else with the cluster's `reason`."""
        for error in read_task_errors(self._failure_directory):
            if isinstance(error, NON_RETRYABLE_ERRORS):
                raise error
            raise type(error)(f"a task of the {self._job_name} job failed: {error}")
        if self.environment:
            hint = f"the nodes can run {self.environment}"
        else:
            hint = f"{self.describe_python()} on the nodes can import mrfsm, or pass --python-bin or --environment"
        raise MrfsmError(
            f"the {self._job_name} job failed: {reason}\n"
            f"If its tasks could not start, check that {hint}. -v shows more."
        )

    @cached_property
    def local_directory(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mrfsm-")))

    @cached_property
    def _archives(self) -> list[str]:
        """mrjob's `upload_archives`: the --environment archive, uploaded once for all jobs."""
        if self.query.environment is None:
            return []
        uri = name = str(self.query.environment)
        if not is_remote(name):
            uri = f"{self.workspace.create_uri('environment')}/environment.tar.gz"
            with Path(name).open("rb") as archive:
                self.workspace.store.write(uri, archive)
        return [f"{self._translate_scheme(uri)}#environment"]

    def _run_pending_jobs(self, dataset: ClusterDataset) -> RemoteDataset:
        """Submit the jobs that `dataset` still needs as one, and return its files."""
        source, chain = find_pending_jobs(dataset)
        if not chain:
            return source
        stored_jobs = [link for link in chain if link.job.is_output_reused or link is chain[-1]]
        directories = {link: self.workspace.create_uri(link.job.phase) for link in stored_jobs}
        receipt = Receipt()
        if source.checksum:
            with self._invalidate_cache_if_corrupt():
                receipt = self._submit_chain(chain, source, [directories.get(link) for link in chain])
        self.monitor.counters.update(receipt.counters)
        for link in stored_jobs:
            directory = directories[link]
            checksum = receipt.checksums.get(OUTPUT if link is chain[-1] else directory, 0)
            link.set_output(output := RemoteDataset.from_directory(directory, checksum))
        return output

    def _submit_chain(
        self, chain: Sequence[DeferredDataset], source: RemoteDataset, directories: Sequence[str | None]
    ) -> Receipt:
        jobs, output = [link.job for link in chain], str(directories[-1])
        self._job_name = " and ".join(job.phase for job in jobs)
        self._failure_directory = self.workspace.create_uri("failures")
        script, config_file = self.local_directory / "task.py", self.local_directory / "config"
        script.write_text(create_task_script(jobs, directories[:-1], self._failure_directory))
        configs = [
            None if index and link.config is chain[index - 1].config else link.config
            for index, link in enumerate(chain)
        ]
        config_file.write_bytes(serialization.serialize(map_sources(configs, self.workspace.upload_if_local)))
        step, jobconf = {"type": "streaming", "mapper": {"type": "script"}}, dict(_JOBCONF)
        if jobs[-1].has_reducer():
            step["reducer"], jobconf["mapreduce.job.reduces"] = {"type": "script"}, str(self.parallelism)
        settings = self.get_common_settings() | {
            "mr_job_script": str(script),
            "steps": [step],
            "extra_args": ["--job-config", {"type": "file", "name": "config", "path": str(config_file)}],
            "input_paths": [source.directory_uri],
            "output_dir": output,
            "jobconf": jobconf,
            "label": f"mrfsm-{self._job_name.replace(' ', '-')}",
            "upload_archives": self._archives,
        }
        self.execute_job(settings)
        verify_receipt(receipt := collect_receipts(output), source, self._job_name)
        for directory in filter(None, directories[:-1]):
            # The other files are those of failed and speculative attempts.
            for uri in {file.uri for file in self.workspace.store.list_files(directory)} - set(receipt.stored_uris):
                self.workspace.store.remove(uri)
        return receipt

    @contextmanager
    def _invalidate_cache_if_corrupt(self) -> Iterator[None]:
        try:
            yield
        except serialization.CorruptBlockError:
            self.workspace.invalidate_reused_datasets()
            raise

    def _translate_scheme(self, uri: str) -> str:
        return uri.replace("s3", self.s3_scheme, 1) if uri.startswith("s3://") else uri

    def _read_conf(self) -> dict[str, Any]:
        try:
            confs = load_opts_from_mrjob_confs(self.query.runner, self._conf_paths)
            return dict(combine_dicts(*(settings for _, settings in confs)))
        except (OSError, YAMLError, ValueError, TypeError, AttributeError) as error:
            name = self.query.mrjob_conf or "mrjob.conf"
            raise InputError(f"cannot read {name}: {error}") from None

    def _resolve_workspace_root(self) -> str:
        query = self.query
        option = "--scratch" if query.work_dir is None else "--work-dir"
        root = str(query.work_dir or query.scratch or "")
        root = root or self.get_default_scratch(self.conf.get(self.scratch_setting))
        if (root.partition(":")[0] if is_remote(root) else "") not in self.schemes:
            allowed_schemes = " or ".join(f"{scheme}://" for scheme in self.schemes if scheme)
            raise InputError(f"{option} {root}: the nodes need a directory on {allowed_schemes}")
        root = self._translate_scheme(root) if is_remote(root) else str(Path(root).resolve())
        validate_hadoop_uri(root, option)
        return root
