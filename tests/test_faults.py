"""Under a fault, a run gives the exact result or a clear error, and leaves no temporary file."""

import os
import pty
import random
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from mrfsm.build_info import PACKAGE_DIRECTORY
from mrfsm.jit.cache import get_cache_directories
from mrfsm.jobs.encode import EncodeJob
from mrfsm.jobs.mine import MineJob
from tests.support.cli import (
    DEFAULT_SIGNALS,
    MRFSM_COMMAND,
    get_stdout,
    run_cli_process,
    run_expecting_error,
    run_mine,
    write_file,
)

QUERY = "mine a.txt -s 3 -g 1 -l 4 --closed"
# This search would take years.
NONTERMINATING_QUERY = "mine long.txt -s 100% --min-length 99 --max-patterns inf"


@pytest.fixture(autouse=True)
def earlier_output(tmp_path, monkeypatch):
    choices = random.Random(1).choices
    write_file("a.txt", "".join(" ".join(choices("abcdefgh", k=6)) + "\n" for _ in range(400)))
    write_file("long.txt", "".join(" ".join(choices("abcd", k=300)) + "\n" for _ in range(50)))
    write_file("out/earlier", "earlier")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "out"))
    yield
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]


def run_in_shell(script):
    function = f'set -o pipefail; mrfsm() {{ "{sys.executable}" -m mrfsm "$@"; }}; '
    process = subprocess.run(["bash", "-c", function + script], capture_output=True, timeout=600)
    return process.returncode, process.stdout.decode(), process.stderr.decode()


def run_with_signal(phase, signum, prefix=DEFAULT_SIGNALS, sleep_seconds=60):
    """Return the exit code of a run that receives `signum` when the first task of `phase` completes."""
    script = f"""if True:
        import os, time, mrfsm.__main__
        from mrfsm.cli.console import Console
        phases, measure_phase = [], Console.measure_phase
        def report_progress(console, completed_count, total_count):
            if completed_count and phases[-1] == {phase!r}:
                os.kill(os.getpid(), {signum})
                time.sleep({sleep_seconds})
        Console.measure_phase = lambda console, name: phases.append(name) or measure_phase(console, name)
        Console.report_progress = report_progress
        mrfsm.__main__.main()
    """
    command = [*prefix, sys.executable, "-c", script, *QUERY.split(), "-o", "out/earlier"]
    process = subprocess.run(command, capture_output=True)
    assert process.stdout + process.stderr == b""
    return process.returncode


@pytest.mark.parametrize("phase", ["encode", "f-list", "partition", "mine", "filter", "write"])
@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_in_any_phase_preserves_the_earlier_output(phase, signum):
    assert run_with_signal(phase, signum) == -signum
    if (phase, signum) == ("write", signal.SIGKILL):
        # SIGKILL prevents cleanup, so the next run reuses the partial file.
        assert Path("out/earlier").read_text() == "earlier"
        get_stdout(f"{QUERY} -o out/earlier")
        assert Path("out/earlier").read_text() == get_stdout(QUERY)
        write_file("out/earlier", "earlier")


@pytest.mark.parametrize(
    ("prefix", "expected_status"),
    [(DEFAULT_SIGNALS, -signal.SIGHUP), (["env", "--ignore-signal=HUP"], 0)],
)
def test_sighup_terminates_a_run_unless_it_is_ignored(prefix, expected_status):
    assert run_with_signal("mine", signal.SIGHUP, prefix, sleep_seconds=0.5) == expected_status
    assert Path("out/earlier").read_text() == ("earlier" if expected_status else get_stdout(QUERY))
    write_file("out/earlier", "earlier")


def test_signal_during_a_finalizer_terminates_the_run():
    script = """if True:
        import signal, time, weakref, mrfsm.__main__
        from mrfsm.cli.console import Console
        def measure_phase(console, name):
            weakref.finalize(set(), signal.raise_signal, signal.SIGTERM)
            time.sleep(20)
        Console.measure_phase = measure_phase
        mrfsm.__main__.main()
    """
    process = subprocess.run([*DEFAULT_SIGNALS, sys.executable, "-c", script, *QUERY.split()], capture_output=True)
    assert (process.returncode, process.stdout, process.stderr) == (-signal.SIGTERM, b"", b"")


@pytest.mark.parametrize(
    "statements",
    [
        # The second signal arrives while the hook handles a first one that a finalizer discarded.
        "threading.Timer.start = lambda timer: (terminate(), threading.Thread.start(timer)); "
        "weakref.finalize(set(), terminate); time.sleep(20)",
        # It arrives in the cleanup of the first.
        "stack.callback(terminate); terminate()",
        "stack.callback(lambda: weakref.finalize(set(), terminate)); terminate()",
        # It arrives after the command has ended.
        "sys.stdout.flush = terminate; terminate()",
    ],
    ids=["unraisable hook", "cleanup", "finalizer in cleanup", "exit"],
)
def test_second_sigterm_neither_prints_a_traceback_nor_interrupts_cleanup(statements):
    script = f"""if True:
        import contextlib, os, signal, sys, threading, time, weakref, mrfsm.__main__
        from mrfsm.cli.console import Console
        def terminate():
            signal.raise_signal(signal.SIGTERM)
            os.write(1, b"ignored")
        def measure_phase(console, name):
            with contextlib.ExitStack() as stack:
                {statements}
        Console.measure_phase = measure_phase
        mrfsm.__main__.main()
    """
    process = subprocess.run([*DEFAULT_SIGNALS, sys.executable, "-c", script, *QUERY.split()], capture_output=True)
    assert (process.returncode, process.stdout, process.stderr.decode()) == (-signal.SIGTERM, b"ignored", "")


def test_timeout_during_a_finalizer_terminates_the_run():
    script = """if True:
        import time, weakref, mrfsm.__main__
        from mrfsm.cli.commands import mine
        mine.open_corpus = lambda *_: (weakref.finalize(set(), time.sleep, 20), time.sleep(20))
        mine.expressions = type("Expressions", (), {"check_syntax": id})
        mrfsm.__main__.main()
    """
    process = subprocess.run([sys.executable, "-c", script, *QUERY.split(), "--timeout=0.3"], capture_output=True)
    assert process.returncode == 1 and process.stderr.startswith(b"mrfsm: no result within --timeout")


@pytest.mark.parametrize("job", [EncodeJob, MineJob])
def test_memory_error_in_a_task_is_reported(job, monkeypatch):
    monkeypatch.setattr(job, "mapper" if job is EncodeJob else "reducer", lambda *_: bytes(2**60))
    assert "out of memory" in run_expecting_error(f"{QUERY} -o out/earlier", exit_code=1)


def test_timeout_interrupts_a_long_search():
    get_stdout("mine a.txt -s 100")  # Compile the kernels first.
    result = run_cli_process(f"{NONTERMINATING_QUERY} --timeout 2s -o out/earlier")
    assert result.exit_code == 1 and "--timeout 2s" in result.stderr


def test_timeout_interrupts_a_blocked_pipe():
    os.mkfifo("pipe")
    assert "--timeout" in run_expecting_error("mine pipe -s 1 --timeout 0.2", exit_code=1)
    reader, writer = os.pipe()
    result = run_cli_process("mine - -s 1 --timeout 1", stdin=reader)
    os.close(reader), os.close(writer)
    assert result.exit_code == 1 and "--timeout" in result.stderr


@pytest.mark.parametrize(
    "modify_file",
    [
        lambda path: path.write_text("a b\n"),
        lambda path: path.write_text("a b\n" * 1200),
        os.remove,
    ],
)
def test_input_modified_during_the_run_is_rejected(modify_file, monkeypatch):
    def mapper(job, key, split, read=EncodeJob.mapper):
        yield from read(job, key, split)
        modify_file(Path("a.txt"))

    monkeypatch.setattr(EncodeJob, "mapper", mapper)
    assert "a.txt" in run_expecting_error(f"{QUERY} -o out/earlier")


@pytest.mark.parametrize("path", ["nowhere/x", "new/", "out", "loop", "/dev/fd/999", "a.txt/x"])
def test_unwritable_output_is_rejected_before_the_search(path):
    Path("loop").symlink_to("loop")
    assert f"cannot write {path}: " in run_expecting_error(f"{NONTERMINATING_QUERY} -o {path} --timeout 60")


def test_output_can_be_a_symlink_or_a_named_pipe():
    Path("link").symlink_to(write_file("target", "earlier"))
    get_stdout(f"{QUERY} -o link")
    assert Path("link").is_symlink() and Path("target").read_text() == get_stdout(QUERY)
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_text)
        get_stdout(f"{QUERY} -o pipe")
    assert Path("pipe").is_fifo() and received.result() == get_stdout(QUERY)


@pytest.mark.parametrize("name", ["/dev/stdout", "link"])
def test_path_of_stdout_shares_its_file_offset(name):
    Path("link").symlink_to("/dev/stdout")
    script = f"(echo before; mrfsm {QUERY} -o {name}; echo after) >file; cat file"
    assert run_in_shell(script) == (0, f"before\n{get_stdout(QUERY)}after\n", "")


@pytest.mark.parametrize(
    ("redirection", "exit_code", "message"),
    [
        ("| true", 0, ""),
        ("--output-format parquet | true", 0, ""),
        (">/dev/full", 1, "mrfsm: standard output: No space left on device\n"),
        (">&-", 1, "mrfsm: standard output: Bad file descriptor\n"),
        ("- <&-", 2, "mrfsm: cannot read -: Bad file descriptor\n"),
    ],
)
def test_closed_or_full_standard_stream_gives_the_expected_exit_code(redirection, exit_code, message):
    assert run_in_shell(f"mrfsm {QUERY} {redirection}") == (exit_code, "", message)


@pytest.mark.parametrize("redirection", ["2>&1 | true", "2>&-"])
def test_run_completes_after_stderr_is_closed(redirection):
    assert run_in_shell(f"mrfsm {QUERY} -v -o file {redirection} && cat file") == (0, get_stdout(QUERY), "")


def test_redirection_target_in_an_input_directory_is_not_read():
    write_file("in/a.txt", "a\n"), write_file("in/patterns", "b\t1\n"), write_file("in/log", "c\n")
    assert run_in_shell("mrfsm mine in -s 1 >>in/patterns 2>>in/log; cat in/patterns")[1] == "b\t1\na\t1\n"


def test_file_names_need_not_be_utf_8():
    name = os.fsdecode(b"caf\xe9")
    shutil.copy("a.txt", name)
    get_stdout(f"{QUERY.replace('a.txt', name)} -o {name}.out --work-dir {name}.work")
    assert Path(f"{name}.out").read_text() == get_stdout(QUERY)
    assert f"caf?:{4}\n" in get_stdout(f"match {name}.out {name} -g 1 --ids")
    assert "caf" in run_cli_process(f"mine {name}.missing -s 1").stderr


def test_option_values_above_32_bits_do_not_overflow():
    large_value, expected = 2**32 + 1, run_mine("a.txt -s 30")
    limits = f"-g {large_value} -l {large_value} --time-gap {large_value} --window {large_value**3} -j {large_value}"
    assert run_mine(f"a.txt -s 30 {limits} --top {large_value} --max-patterns {large_value}") == expected
    assert run_mine(f"a.txt -s {large_value}") == run_mine(f"a.txt -s {large_value**3}") == {}
    assert run_mine(f"a.txt -s 30 {limits} --work-dir work") == expected
    assert run_mine(f"a.txt -s 30 --min-length {large_value}") == {}


def run_unprivileged(command, **settings):
    """Run `command` with file permissions enforced. For root, this needs a user namespace."""
    prefix = [shutil.which("unshare") or "false", "--user"] * (os.getuid() == 0)
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs a user other than root, or user namespaces")
    return subprocess.run([*prefix, *command], capture_output=True, text=True, **settings)


@pytest.mark.parametrize("read_only_path", ["out", "out/earlier"])
def test_read_only_output_is_rejected_before_the_search(read_only_path):
    Path(read_only_path).chmod(0o555)
    process = run_unprivileged([*MRFSM_COMMAND, *f"{NONTERMINATING_QUERY} -o out/earlier --timeout 60".split()])
    Path(read_only_path).chmod(0o755)
    assert process.stderr == "mrfsm: cannot write out/earlier: Permission denied\n"


def test_read_only_installation_without_home_caches_kernels_in_tmpdir(tmp_path):
    expected, package = get_stdout(QUERY), tmp_path / "site/mrfsm"
    shutil.copytree(PACKAGE_DIRECTORY, package, ignore=shutil.ignore_patterns("__pycache__"))
    ignore_one_kernel = shutil.ignore_patterns("*._compute_sort_keys.*")
    shutil.copytree(get_cache_directories()[-1], package / "__pycache__/kernels", ignore=ignore_one_kernel)
    (tmp_path / "tmp").mkdir()
    variables = {"PYTHONPATH": str(package.parent), "TMPDIR": str(tmp_path / "tmp")}
    subprocess.run(["chmod", "-R", "a-w", package], check=True)
    process = run_unprivileged([*MRFSM_COMMAND, *QUERY.split()], env=variables)
    subprocess.run(["chmod", "-R", "u+w", package], check=True)
    assert (process.returncode, process.stdout, process.stderr) == (0, expected, "")
    assert list(Path("tmp").glob("mrfsm-kernels-*/*._compute_sort_keys.*"))


def get_terminal_output(options):
    master, slave = pty.openpty()
    with subprocess.Popen([*MRFSM_COMMAND, *f"{QUERY} -o file {options}".split()], stderr=slave):
        os.close(slave)
        output = b""
        with suppress(OSError), os.fdopen(master, "rb", 0) as terminal:
            while data := terminal.read(4096):
                output += data
    return output.decode()


def test_progress_and_summary_are_printed_only_on_a_terminal():
    pattern_count = len(get_stdout(QUERY).splitlines())
    *bars, summary = get_terminal_output("").split("\r\x1b[K")
    assert f"encode    [{'#' * 24}] 100%" in bars
    assert any(re.fullmatch(rf"mine      \[{'#' * 24}\] 100%  [1-9][0-9,]* patterns", bar) for bar in bars)
    assert summary.startswith(f"400 sequences, 2,400 items, support 3 or more: {pattern_count:,} patterns")
    assert get_terminal_output("-q") == ""
    assert run_cli_process(f"{QUERY} -o file") == (0, "", "")
