"""Every error that a user can cause. A message is one line: the file, the cause and the fix."""


class SealsegError(Exception):
    """The base of all errors that are the input's fault, not the program's."""


class InputError(SealsegError):
    """A page, label file or model cannot be used."""


class OutputError(SealsegError):
    """A result cannot be written."""


class TrainingError(SealsegError):
    """No model can be fitted to these samples with these settings."""
