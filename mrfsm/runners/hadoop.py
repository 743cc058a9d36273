"""Runs jobs with Hadoop Streaming."""

import re
import secrets
import shutil
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mrfsm.errors import InputError
from mrfsm.monitor import Monitor
from mrfsm.runners.adapters.hadoop import HadoopAdapter
from mrfsm.runners.cluster import ClusterRunner
from mrfsm.runners.subprocess_client import run_client
from mrfsm.signals import defer_signals
from mrfsm.storage.paths import is_remote
from mrfsm.storage.stores.hadoop_site import qualify_path

_JOB_ID = re.compile(r"(?:tokens for job|Running job): (job_\d+_\d+)")
_PROGRESS = re.compile(r" map (\d+)% reduce (\d+)%")
_FAILURE_REASON = re.compile(r"Cannot run program.*|subprocess failed.*|running .*beyond.*|\bERROR\b.*")
_KILL_TIMEOUT_SECONDS = 60


class HadoopRunner(ClusterRunner):
    schemes = ("hdfs", "viewfs", "s3", "s3a")
    scratch_setting = "hadoop_tmp_dir"

    def get_default_scratch(self, configured_uri: str | None) -> str:
        directory = configured_uri or "tmp/mrfsm"
        return directory if is_remote(directory) else qualify_path(directory)

    def execute_job(self, settings: dict[str, Any]) -> None:
        def run_command(command: list[str], variables: dict[str, str]) -> None:
            log, exit_code = _ClientLog(self.monitor, has_reducer="reducer" in settings["steps"][0]), None
            try:
                exit_code = run_client(self, command, variables, log.parse_line)
            finally:
                # The job outlives its client.
                if exit_code != 0 and log.job_id:
                    with defer_signals(), suppress(subprocess.TimeoutExpired):
                        kill_command = [*adapter.get_hadoop_bin(), "job", "-kill", log.job_id]
                        subprocess.run(kill_command, capture_output=True, timeout=_KILL_TIMEOUT_SECONDS)
            if exit_code:
                self.raise_job_failure(log.failure_reason or log.last_line)

        settings = self._rename_job_files(settings)
        adapter = HadoopAdapter(run_command, local_tmp_dir=str(self.local_directory), **settings)
        if not shutil.which(adapter.get_hadoop_bin()[0]):
            raise InputError("-r hadoop needs the hadoop command", "set HADOOP_HOME or PATH")
        if not adapter.get_hadoop_streaming_jar():
            hint = "set HADOOP_HOME, or hadoop_streaming_jar in mrjob.conf"
            raise InputError("cannot find Hadoop's streaming jar", hint)
        adapter.run()

    def _rename_job_files(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Give the script and the config unique names.

        Hadoop's local job runner links them into the working directory. If a name exists there, such as the link of a
        killed job, its tasks use that file instead.
        """
        suffix, (option, config_file) = secrets.token_hex(4), settings["extra_args"]
        script = Path(settings["mr_job_script"]).rename(self.local_directory / f"task_{suffix}.py")
        config_file = config_file | {"name": f"config_{suffix}"}
        for name in (script.name, config_file["name"]):
            self.register_cleanup(partial(_remove_link, Path(name).absolute()))
        return settings | {"mr_job_script": str(script), "extra_args": [option, config_file]}


def _remove_link(path: Path) -> None:
    if path.is_symlink():
        path.unlink()


class _ClientLog:
    """Extracts the job id, progress and first failure reason from the output of `hadoop jar`."""

    def __init__(self, monitor: Monitor, has_reducer: bool) -> None:
        self.job_id = self.failure_reason = self.last_line = ""
        self._monitor, self._stage_count = monitor, 1 + has_reducer

    def parse_line(self, line: str) -> None:
        self.last_line = line.strip() or self.last_line
        if match := _JOB_ID.search(line):
            self.job_id = match[1]
        elif match := _PROGRESS.search(line):
            self._monitor.report_progress(sum(map(int, match.groups()[: self._stage_count])), 100 * self._stage_count)
        elif match := _FAILURE_REASON.search(line):
            self.failure_reason = self.failure_reason or match[0]
