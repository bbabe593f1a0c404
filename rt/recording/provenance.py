"""All that the last bits of a computed force or belief may depend on."""

from importlib.metadata import version
from platform import platform

from llvmlite.binding import get_host_cpu_name

from ...config.jit import cache_folder
from ..stream.messages import Message


def provenance() -> Message:
    libraries = {name: version(name) for name in ("numba", "numpy")}
    return {
        "software": version("reachloop"),
        "platform": platform(),
        "build": libraries | {"code": cache_folder().name, "cpu": get_host_cpu_name()},
    }
