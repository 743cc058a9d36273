"""`mrfsm warmup` compiles every kernel of the package."""

import json
import subprocess
import sys

from tests.support.jit import skip_without_jit

# A new process is needed, because earlier tests have loaded kernels into this one.
SCRIPT = """
import gc, importlib, json, pkgutil
import mrfsm
from mrfsm.cli.main import run_command_line
from mrfsm.jit.compiler import Kernel

assert run_command_line(["warmup"]) == 0
for module in pkgutil.walk_packages(mrfsm.__path__, "mrfsm."):
    if not module.name.startswith("mrfsm.runners."):
        importlib.import_module(module.name)
kernels = [value for value in gc.get_objects() if type(value) is Kernel]
print(json.dumps({str(kernel.function): len(kernel.signatures) for kernel in kernels}))
"""


@skip_without_jit
def test_warmup_compiles_every_kernel():
    signature_counts = json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT]).splitlines()[-1])

    assert len(signature_counts) > 20
    assert [name for name, signature_count in signature_counts.items() if not signature_count] == []
