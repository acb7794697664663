"""What a user can do about one cause of bails.

The choice rests on what is stable: the code from include/reasons.h, the kernel's names in the
call, and the names of functions on the stack. The reason's wording plays no part.
"""

import re

from .profile_file import Bail, Profile

_LEAK_CHECK = (
    "LeakSanitizer's check at exit needs a second process. Build with AFL_USE_REZZAN=1 "
    "AFL_USE_LSAN=1, whose leak check is rewound, or set detect_leaks=0 in ASAN_OPTIONS."
)
_HELPER = "Turn off the target's use of helper programs, or fuzz the helper itself."
_NO_VFS = (
    "Without the VFS, every thread and every change to a file bails. Unset AFL_PROFILE_NO_VFS, or "
    "see in the mode changes why the watchdog turned the VFS off."
)
_OTHER = "If an option of the target avoids this, use it. These inputs are still tested exactly."

# The first that some function on the stack matches counts.
_BY_FUNCTION = {
    r"__lsan|__sanitizer::StopTheWorld": _LEAK_CHECK,
    r"__asan::(Report|ScopedInErrorReport)|__asan_report_|__sanitizer::ReportDeadlySignal": (
        "ASan is reporting an error, and every crash needs a plain fork. Fix the commonest crash."
    ),
    r"(__libc_|do_|_IO_(new_)?)?(system|popen)\b": _HELPER,
    r"(__GI_)?(getaddrinfo|gethostbyname2?(_r)?|getnameinfo)\b": (
        "The target looks a host name up. Give it a numeric loopback address, or turn lookups off."
    ),
    r"(__GI_)?_*v?syslog": "The target writes to the system log. Have it log to stderr or a file.",
    r"daemon\b": "Use the target's option for staying in the foreground.",
}

_BY_CODE = {
    "call": _OTHER,
    "thread": "Use the target's option for running on one thread, or for synchronous I/O.",
    "process": "Use the target's option for running in one process, without helper programs.",
    "exec": _HELPER,
    "outside": (
        "Turn off whatever ties the target to other processes: named pipes, shared memory, locks "
        "that others hold, and descriptors that it inherits."
    ),
    "network": (
        "Turn off the target's connections to other programs. If its input should come from this "
        "socket, name it in AFL_PROFILE_SOCKET."
    ),
    "device": "Have the target use a regular file or /dev/null in place of this device.",
    "self-view": "Turn off the target's reading of its own state in /proc, often for statistics.",
    "file": "Give the target plain files of your own on a local disk, which nothing else changes.",
    "quota": (
        "Have the target use fewer or smaller files, or lower the size of inputs with -G. "
        "docs/limits.md lists the quotas."
    ),
    "memory-limit": "Raise the limit given with -m, or leave it out.",
    "mapping": "Turn off the target's shared mappings, JIT compiler or custom allocator.",
    "signal": "Turn off the target's own use of this signal, such as a watchdog or a sandbox.",
    "setting": "Turn off the target's sandboxing, or its change of limits, user or priority.",
    "build": (
        "Link the target dynamically with afl-clang-fast or afl-clang-lto, with no version script "
        "that hides the symbols of the executable."
    ),
    "system": "Use Linux 5.11 or later, outside any sandbox that forbids what the reason names.",
    "start-up": (
        "Check that the target gets to its fork server in every start. If it has __AFL_INIT(), "
        "remove that: the snapshot finds its own place."
    ),
}


def advice_for_code(code: str | None) -> str:
    return _BY_CODE.get(code or "", _OTHER)


def bail_advice(bail: Bail, profile: Profile, has_vfs: bool) -> str:
    for pattern, advice in _BY_FUNCTION.items():
        if any(re.match(pattern, frame.function) for frame in bail.stack):
            return advice
    # A stripped build has no names on its stack.
    is_untraced = bail.syscall == "clone" and "CLONE_UNTRACED" in (bail.call or "")
    if is_untraced and profile.facts.get("asan"):
        return _LEAK_CHECK
    if bail.code in ("outside", "thread") and not has_vfs:
        return _NO_VFS
    return advice_for_code(bail.code)
