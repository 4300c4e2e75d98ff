"""The entry point: run one command, and turn whatever stops it into a line and an exit status."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from sae_fknn.cli.arguments import build_parser, with_flags
from sae_fknn.errors import UserError

# As a shell reports SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # The process is ours. Sweeping torch's and numba's objects, on import and at exit, only costs time.
        gc.set_threshold(500_000)
        atexit.register(_skip_the_last_sweep)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        with _notes_on_stderr(quiet=arguments.quiet):
            # Imported only now, so that --help never waits for torch.
            import_module(f"sae_fknn.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except UserError as error:
        return _fail(with_flags(str(error)))
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno == errno.EPIPE or (
            os.name == "nt" and error.errno == errno.EINVAL and not error.filename
        ):
            # Python flushes once more at exit, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _PIPE_CLOSED
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except MemoryError:
        return _fail("Out of memory. Use fewer rows, smaller pictures or narrower layers.")
    return 0


def _skip_the_last_sweep() -> None:
    # A backbone imports triton, which would list its unswept objects on stderr as leaks.
    if "triton" not in sys.modules:
        gc.freeze()


def _fail(message: str) -> int:
    print("sae-fknn:", " ".join(message.splitlines()), file=sys.stderr)
    return 1


class _WithFlags(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return with_flags(record.getMessage())


@contextmanager
def _notes_on_stderr(*, quiet: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("sae_fknn"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(_WithFlags())
    level = logger.level
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
