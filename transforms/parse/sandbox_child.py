"""The main loop of a sandbox's child process. It imports little, since each child waits for that."""

import gc
import os
import pickle
import signal
import sys
import threading
from multiprocessing.connection import Connection

from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode
from docbeam.transforms.failures import blaming_docbeam

_OBJECTS_A_COLLECTION = 50_000  # readers make many small objects, and hardly any cycles


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _serve(connection: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    while True:
        seconds, call = connection.recv()
        signal.alarm(seconds + 5)  # ends an orphan that is stuck in C code, holding the GIL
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
