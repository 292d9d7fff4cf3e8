"""The main loop of a sandbox's child process. It imports little, since each child waits for that."""

import fcntl
import gc
import os
import pickle
import signal
import sys
from multiprocessing.connection import Connection

from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode
from docbeam.transforms.failures import blaming_docbeam

_OBJECTS_A_COLLECTION = 50_000  # readers make many small objects, and hardly any cycles


def _exit_with_parent() -> None:
    """Have the kernel send SIGIO, which is fatal, when the parent's end of the standard input closes."""
    # A thread could wait for that too, but a second thread makes each of PDFium's allocations take a lock.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def _serve(connection: Connection) -> None:
    _exit_with_parent()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    while True:
        seconds, call = connection.recv()
        signal.alarm(seconds + 5)  # for a parent that is stopped, and so cannot keep the limit
        try:
            with blaming_docbeam():
                function, arguments = pickle.loads(call)  # which imports the function's module
                result = function(*arguments)
        except (DocbeamError, OSError) as error:
            result = error
        except MemoryError:
            result = DocumentError(
                ErrorCode.LIMIT_EXCEEDED, "Parsing ran out of memory. Split the file, or allow more memory."
            )
        signal.alarm(0)
        connection.send_bytes(pickle.dumps(result))
        del result


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
