"""Read by gdb once the target has stopped: selects the program's own innermost frame."""

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from afl_rewind.report import Frame


def _is_own(frame: "gdb.Frame") -> bool:
    source = frame.find_sal().symtab
    places = [source.fullname(), gdb.solib_name(frame.pc()) or ""] if source else []
    return bool(places) and not any(Frame(frame.name() or "", path).is_runtime for path in places)


def _select_own_frame() -> None:
    frame = gdb.newest_frame()
    while frame and not _is_own(frame):
        frame = frame.older()
    gdb.execute("backtrace 30")
    if frame:
        frame.select()
        gdb.execute("frame")


if gdb.selected_thread():
    _select_own_frame()
