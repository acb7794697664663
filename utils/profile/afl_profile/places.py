"""Frames and scenes in words."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from .profile_file import Frame, Scene
from .summary import Summary

_SYSTEM_FOLDERS = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/include/")
_SANITIZER_SOURCES = ("/instrumentation/rezzan/", "/instrumentation/base/", "/compiler-rt/")


def frame_text(frame: Frame) -> str:
    module = PurePath(frame.module).name
    if frame.file:
        line = f":{frame.line}" if frame.line else ""
        return f"{frame.function} at {os.path.normpath(frame.file)}{line}"
    is_offset = frame.function.startswith("+")
    return module + frame.function if is_offset else f"{frame.function} in {module}"


def _is_own(frame: Frame) -> bool:
    source = os.path.normpath(frame.file or "")
    is_foreign = frame.module.startswith(_SYSTEM_FOLDERS) or source.startswith(_SYSTEM_FOLDERS)
    return (
        bool(frame.file)
        and not is_foreign
        and not any(s in f"/{source}" for s in _SANITIZER_SOURCES)
    )


def own_place(stack: Sequence[Frame]) -> str:
    """`, in` and the innermost frame of the target's own source; or nothing."""
    return next((f", in {frame_text(frame)}" for frame in stack if _is_own(frame)), "")


def end_of_start_up(snapshot: Scene, summary: Summary) -> str:
    call = snapshot.call or ""
    if snapshot.code == "fork":
        return "at the fork server, because none could be taken after start-up"
    if snapshot.code == "bail":
        cause = f"at {call or 'an instruction'}, which bails"
    elif call.startswith("exit"):
        cause = "at the target's exit, because nothing before it needs the input"
    elif summary.profile.facts.get("early_snapshot"):
        cause = f"at {call or 'an instruction'}, the first that draws or needs the input"
    elif summary.has_peer:
        cause = "where the target waits for its peer's first message"
    elif not call:
        cause = "at the first touch of the input in shared memory"
    elif summary.has_vfs:
        cause = f"at {call}, the first call that needs the input"
    else:
        cause = f"at {call}, the first call that cannot be shared without the VFS"
    return cause + own_place(snapshot.stack)
