"""The entry point, with settings that suit a short process but that a library must not make."""

import gc
import os


def program() -> None:
    # Importing the libraries makes a million lasting objects, and looking for garbage among them,
    # on the way and at exit, would take a fifth of a short command's time.
    gc.set_threshold(1_500_000)
    # The workers supply the parallelism, and idle BLAS threads would spin on their cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from lawgold.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    program()
