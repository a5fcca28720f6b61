import resource
import subprocess
import sys

PROGRAM = """import resource, sys
from veche_consumers.cli import main
resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
sys.argv = ["veche", "--version"]
main()
print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])"""


def test_a_shells_low_limit_on_open_files_does_not_cap_the_model_calls_in_flight():
    printed = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert int(printed.split()[-1]) >= min(5000, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
