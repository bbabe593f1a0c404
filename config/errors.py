"""The two ways in which a command ends with a message instead of a traceback."""


class InputError(Exception):
    """Bad input. The message names the file, the place and the fix. Exit status 2."""


class DeviceError(Exception):
    """A device, or a process that stands in for one, does not answer. Exit status 3."""
