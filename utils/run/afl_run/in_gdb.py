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


def _is_emulated() -> bool:
    """Whether the thread has stopped at a fault that the rewind runtime expects."""
    frame = gdb.newest_frame()
    if (gdb.solib_name(frame.pc()) or "").endswith("/librewind.so"):
        return True
    try:
        (instruction,) = frame.architecture().disassemble(frame.pc())
    except gdb.error:
        return False
    return bool(instruction["asm"].startswith(("rdtsc", "cpuid")))


def _go_on_to_the_crash() -> None:
    """In a fresh run gdb also stops whenever one of the helping processes ends."""
    while alive := [inferior for inferior in gdb.inferiors() if inferior.threads()]:
        if not gdb.selected_thread():
            alive[0].threads()[0].switch()
        elif not _is_emulated():
            return
        gdb.execute("continue")


_go_on_to_the_crash()
if gdb.selected_thread():
    _select_own_frame()
