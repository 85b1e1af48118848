"""Making a process's objects immortal, so that its forks go on sharing their memory.

Python counts the references to an object inside the object. So a fork that only reads one still writes to its page,
and gets a copy of that page. An immortal object is never counted and never freed (PEP 683). Python 3.12 and 3.13 have
no function that makes one, but they treat any object with the highest count as immortal. So that count is written here.
"""

import ctypes
import gc
import sys

IMMORTAL = 2**32 - 1


def make_all_immortal() -> None:
    """Every object that the garbage collector tracks and has not frozen. Any other Python is left as it is.

    Strings and numbers stay mortal: finding them would take five times as long as the rest.
    """
    if sys.getrefcount(None) != IMMORTAL:
        return
    memory = memoryview((ctypes.c_uint64 * (sys.maxsize // 8)).from_address(0)).cast("B").cast("Q")
    references = [object()] * 3
    if memory[id(references[0]) >> 3] != len(references):  # A build whose objects do not begin with their count.
        return
    for address in map(id, gc.get_objects()):
        memory[address >> 3] = IMMORTAL
