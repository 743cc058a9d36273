"""The share of a one-worker run that more workers cannot shorten, from samples of its threads every millisecond.

A sample counts if the main thread is not waiting for the pool, or else if any thread holds the interpreter lock.
The run executes a job of a single task on its main thread, so that job counts too.

    serial_share.py mine FILE -s 10    lists the lines of that run by their share
"""

import _remote_debugging  # the sampler of `profiling.sampling`, whose own modes cannot combine the two conditions
import shlex
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from profiling.sampling import constants

from event_logs import LOG_OPTIONS, ensure_log
from measure import DATA_DIRECTORY, generate_sequences, print_header, print_row

_PROGRAM = """
from mrfsm.__main__ import main
from mrfsm.worker_pool import WorkerPool

def run_tasks(pool, function, tasks, *arguments, run_in_pool=WorkerPool.run_tasks):
    tasks = list(tasks)
    return [function(tasks[0])] if len(tasks) == 1 else run_in_pool(pool, function, tasks, *arguments)

WorkerPool.run_tasks = run_tasks
main()
"""
_SAMPLE_INTERVAL_SECONDS = 0.001


def run_serial_share(_: int) -> None:
    print_header("Input", "Seconds", "Serial", "Interpreter lock", "Sum")
    for name, arguments in [
        ("100M items", f"{generate_sequences('text', 10**8)} -s 100 -g 1 -l 5"),
        ("100M events", f"{ensure_log(10**8, False, 'csv')} {LOG_OPTIONS} -s 1000"),
    ]:
        start, samples = time.perf_counter(), sample_run(f"mine {arguments}")
        serial, locked = (
            sum(count for (state, _), count in samples.items() if state == each) / samples.total()
            for each in ("serial", "locked")
        )
        shares = (f"{share:.1%}" for share in (serial, locked, serial + locked))
        print_row(name, f"{time.perf_counter() - start:.1f}", *shares)


def sample_run(arguments: str) -> Counter[tuple[str, str]]:
    """Count the samples by their state and the innermost line of mrfsm. The time before the first one is serial."""
    command = [sys.executable, "-c", _PROGRAM, *shlex.split(arguments), "-j", "1", "-q", "-o", "result.txt"]
    samples, sampler = Counter[tuple[str, str]](), None
    with subprocess.Popen(command, cwd=DATA_DIRECTORY) as process:
        while process.poll() is None:
            time.sleep(_SAMPLE_INTERVAL_SECONDS)
            # A stack can change while it is read, and the interpreter may not have started.
            with suppress(RuntimeError, OSError, UnicodeDecodeError, ValueError):
                samples["serial", "start-up"] += sampler is None
                sampler = sampler or _remote_debugging.RemoteUnwinder(
                    process.pid, all_threads=True, mode=constants.PROFILING_MODE_ALL
                )
                samples[_classify_sample(sampler.get_stack_trace()[0].threads)] += 1
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return samples


def _classify_sample(threads: list[_remote_debugging.ThreadInfo]) -> tuple[str, str]:
    (main_thread,) = (thread for thread in threads if thread.status & constants.THREAD_STATUS_MAIN_THREAD)
    if not any(frame.funcname.endswith("_wait_for_futures") for frame in main_thread.frame_info):
        return "serial", _locate_thread(main_thread)
    holder = next((thread for thread in threads if thread.status & constants.THREAD_STATUS_HAS_GIL), None)
    return ("locked", _locate_thread(holder)) if holder else ("parallel", "")


def _locate_thread(thread: _remote_debugging.ThreadInfo) -> str:
    frames = (frame for frame in thread.frame_info if "/mrfsm/" in frame.filename)
    return next((f"{frame.filename.rpartition('/mrfsm/')[2]}:{frame.location.lineno}" for frame in frames), "")


if __name__ == "__main__":
    line_samples = sample_run(shlex.join(sys.argv[1:]))
    for (state, line), count in line_samples.most_common(30):
        print(f"{count / line_samples.total():6.1%} {state:9}{line}")
