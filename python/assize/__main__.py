"""The `assize` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler only sets a flag, which nothing would read until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["assize", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
