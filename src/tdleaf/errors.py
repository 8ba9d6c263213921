"""The failures that users are told about in one line, without a traceback."""


class TdleafError(Exception):
    """Something outside the user's input went wrong: an opponent, a cluster, a diverged run."""


class InputError(TdleafError, ValueError):
    """A file, flag or setting is wrong. The message names it, the place and the cause."""


class PluginError(InputError):
    """A user's rule, evaluator or callback is at fault. The message names its file."""


def reason_for(error: BaseException) -> str:
    return str(error) if isinstance(error, TdleafError | OSError) else repr(error)
