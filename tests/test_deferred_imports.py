"""What the command defers still works when it is used."""

import subprocess
import sys

from tests.support.cli import write_file

PROGRAM = """
import sys
from mrfsm import deferred_imports
deferred_imports.is_enabled = True
deferred_imports.import_common_libraries()
import mrfsm.jobs.base
print(sorted(sys.modules.keys() & {"mrjob.runner", "yaml", "urllib.request", "shutil"}), sys.get_lazy_imports())
import mrjob.conf, mrjob.py2
print(mrjob.conf.load_opts_from_mrjob_conf("emr", "mrjob.yaml")[0][1], mrjob.py2.pathname2url("a b"))
import numpy, scipy.special
print(numpy.linalg.norm([3, 4]), scipy.special.gamma(4))
"""


def test_deferred_libraries_load_on_first_use():
    write_file("mrjob.yaml", "runners:\n  emr:\n    region: eu-west-1\n")
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert output.splitlines() == ["[] normal", "{'region': 'eu-west-1'} a%20b", "5.0 6.0"]
