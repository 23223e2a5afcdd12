"""Every error that a user can cause. A message is one line: the file, the cause and the fix."""


class SealsegError(Exception):
    """The base of all errors that are the input's fault, not the program's."""


class InputError(SealsegError):
    """A page, label file or model cannot be used."""


class OutputError(SealsegError):
    """A result cannot be written."""


class UsageError(InputError):
    """Some arguments are wrong in themselves, or cannot go together."""


class TrainingError(SealsegError):
    """No model can be fitted to these samples with these settings."""


def unreadable(name: object, error: OSError) -> InputError:
    return InputError(
        f"{name}: cannot be read ({error.strerror or error}). Check the path and its permissions."
    )
