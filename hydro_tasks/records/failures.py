"""Words any error for a person."""

import errno

from hydro_tasks.records.errors import UserError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def in_words(error: BaseException) -> str:
    """What went wrong, with no traceback."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        advice = " Make room on the disk, and try again." if error.errno in _NO_ROOM else ""
        return f"{place}{error.strerror}.{advice}"
    return f"{type(error).__name__}: {error}".strip().partition("\n")[0]
