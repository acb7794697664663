"""What a user can do about what the profile shows."""

from .profile_file import Bail
from .summary import STOCK, Summary

_CHILDREN = (
    "Use the target's option for running on one thread and without helper programs, or fuzz the "
    "helper itself."
)
_NETWORK = "Give the target its input in a file or on stdin, and turn off its use of the network."
_WAITING = "Turn off whatever the target waits for: a peer, a device, a timer or a signal."
_FILES = (
    "Send the target's output to /dev/null or to a small regular file, and keep devices, named "
    "pipes and very large files out of its way."
)
_MEMORY = "Turn off the target's shared mappings, JIT compiler or custom allocator if it has one."
_OTHER = "If an option of the target avoids this, use it. These inputs are still tested exactly."

_SYSCALLS_BY_ADVICE = {
    _CHILDREN: "clone clone3 fork vfork execve execveat wait4 waitid",
    _NETWORK: "socket connect bind listen accept accept4 sendto sendmsg recvfrom recvmsg",
    _WAITING: "poll ppoll select pselect6 epoll_wait epoll_pwait futex pause rt_sigsuspend",
    _FILES: "open openat creat read write writev pwrite64 ftruncate fallocate ioctl rename unlink",
    _MEMORY: "mmap mremap mprotect madvise munmap brk shmget shmat",
}


# A reason can say more than its system call does.
_ADVICE_BY_PHRASE = {
    "would block": _WAITING,
    "memory limit": "Raise the limit given with -m, or leave it out.",
    "changed while": "Give the target its own copy of that file.",
}


def bail_advice(bail: Bail) -> str:
    for phrase, advice in _ADVICE_BY_PHRASE.items():
        if phrase in bail.reason:
            return advice
    for advice, syscalls in _SYSCALLS_BY_ADVICE.items():
        if bail.syscall in syscalls.split():
            return advice
    return _OTHER


def campaign_advice(summary: Summary) -> list[str]:
    """Advice that does not belong to one kind of bail."""
    reason = summary.mode_reason
    rules = (
        (summary.mode == STOCK, "Add -P profile to afl-fuzz to rewind this target."),
        ("statically linked" in reason, "Link the target dynamically, without -static."),
        (
            "can take over" in reason or "does not export" in reason,
            "Build the target with afl-clang-fast or afl-clang-lto, with no version script that "
            "hides the symbols of the executable.",
        ),
        (
            summary.number("target_random"),
            "The target is random by itself, which blurs coverage in any mode. Give it fixed seeds "
            "and a fixed clock, for example under FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION.",
        ),
        (
            summary.number("files_changed"),
            "Another process changes a file that the target reads. Give the target its own copy.",
        ),
        (
            summary.number("audit_mismatches") and not summary.number("target_random"),
            "Rewound runs have differed from plain forks. Look for a use of the process id, of the "
            "time since a fork, or of files that change.",
        ),
        (
            summary.number("crashes_unconfirmed"),
            f"Some crashes did not repeat in a plain fork. Their inputs are in {summary.folder}/"
            "crashes_unconfirmed; try each a few times.",
        ),
    )
    return [advice for applies, advice in rules if applies]
