"""Stops an install with one line where ONNX Runtime has no build. Any Python 3 can run this."""

import platform
import sys


def fault(python, system, machine, version):
    """`version` is that of macOS, or of Linux's glibc: empty if it has another C library."""
    release = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    if not (3, 11) <= python <= (3, 14):
        found = ".".join(map(str, python))
        return f"Python 3.11 to 3.14, and this is {found}. Name another: make PYTHON=python3.13"
    if system == "Darwin" and (machine != "arm64" or release < (14,)):
        return "macOS 14 or later, and a Python for Apple silicon. On an Intel Mac, use Docker."
    if system == "Linux" and (machine not in ("x86_64", "aarch64") or release < (2, 28)):
        return "a 64-bit Linux with glibc 2.28 or later, such as Debian or Ubuntu, and not Alpine."
    if system not in ("Darwin", "Linux"):
        return "Linux or macOS. On Windows, use WSL 2."
    return None


if __name__ == "__main__":
    library, glibc = platform.libc_ver()
    version = platform.mac_ver()[0] or (glibc if library == "glibc" else "")
    need = fault(sys.version_info[:2], platform.system(), platform.machine(), version)
    sys.exit(f"Balie needs {need}" if need else 0)
