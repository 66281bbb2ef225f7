"""A folder of results that processes share, bounded in size.

An entry appears by a rename, so no reader sees half of one, and it carries a checksum, so one that
was damaged later reads as absent. A cache that cannot be read or written only costs time.
"""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from tilec._errors import TileValueError

DEFAULT_BYTES = 256 << 20

_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Entries, and drafts of them. Nothing else in the folder is ours to remove.
_OWN_FILE = re.compile(r"[0-9a-f]{64}\.tilec(\.[0-9a-f]{16})?")


def make_key(*parts: object) -> str:
    """The parts must be built from strings, numbers, tuples and lists."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def read(key: str) -> bytes | None:
    if not _get_limit():
        return None
    path = _get_path(key)
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    content = entry[_CHECKSUM_BYTES:]
    if entry[:_CHECKSUM_BYTES] != _checksum(key, content):
        return None
    # Marks it as lately used.
    with contextlib.suppress(OSError):
        os.utime(path)
    return content


def write(key: str, content: bytes) -> None:
    limit = _get_limit()
    if _CHECKSUM_BYTES + len(content) > limit:
        return
    path = _get_path(key)
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    try:
        # Entries are code that will be run, so they are not for others to write.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(_checksum(key, content) + content)
        draft.replace(path)
        _trim(path.parent, limit)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _get_path(key: str) -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("TILEC_CACHE_DIR") or Path(caches, "tilec"), f"{key}.tilec")


def _get_limit() -> int:
    text = os.environ.get("TILEC_CACHE_SIZE") or str(DEFAULT_BYTES)
    if not text.isdecimal():
        raise TileValueError(f"expected TILEC_CACHE_SIZE to be a number of bytes, got {text!r}")
    return int(text)


def _trim(folder: Path, limit: int) -> None:
    """Removes the files that were used longest ago. Other processes may be doing the same."""
    files = []
    for name in filter(_OWN_FILE.fullmatch, os.listdir(folder)):
        with contextlib.suppress(OSError):
            status = os.stat(folder / name)
            files.append((status.st_mtime_ns, status.st_size, name))
    total = 0
    for _, size, name in sorted(files, reverse=True):
        total += size
        if total > limit:
            with contextlib.suppress(OSError):
                os.unlink(folder / name)
