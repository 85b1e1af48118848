"""With the image's Python, a fork can use what the lab has imported without copying it."""

from dagschool.lab.host.container import Engine

PROBE = """
import gc, os, sys, psutil
from dagschool.lab.services import preload

if sys.argv[1] == "mortal":
    preload.make_all_immortal = lambda: None
preload.shared()
gc.unfreeze()
functions = [each for each in gc.get_objects() if type(each) is type(preload.for_ui)]
gc.freeze()
if not os.fork():
    before = psutil.Process().memory_full_info().uss
    for function in functions:
        pass
    print(psutil.Process().memory_full_info().uss - before, flush=True)
    gc.unfreeze()
    gc.collect()  # As a scheduler does. It must find nothing amiss in the counts.
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def bytes_copied(objects):
    docker = Engine("docker")
    done = docker("run", "--rm", "--network=none", docker.image(print), "python", "-c", PROBE, objects)
    done.check_returncode()
    return int(done.stdout.split()[-1])


def test_a_fork_that_reads_every_function_copies_almost_no_page():
    assert bytes_copied("immortal") < 2**20 < 5 * 2**20 < bytes_copied("mortal")
