"""The exceptions. Their messages are those of the command line."""


class AssizeError(Exception):
    """The base of every error that assize raises."""


class InvalidError(AssizeError, ValueError):
    """Wrong usage, config or input. The command line exits 2 for it."""


class NotFoundError(AssizeError, LookupError):
    """A run or case that the store does not hold."""


class UnavailableError(AssizeError):
    """The store, the disk or a judge failed. The same call may work later."""


class UndecidedError(AssizeError):
    """`assert_passes` could not tell: a case could not be judged, or a person should decide it."""
