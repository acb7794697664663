"""Warnings about a campaign, and what a user can do to speed it up."""

from collections.abc import Iterator

from .bail_advice import advice_for_code, bail_advice
from .places import own_place
from .profile_file import Bail
from .summary import STOCK, Summary
from .verdict import duration, time_shares

# A part of the time that is worth a user's effort, and a run in which the target's own work is.
_LARGE_SHARE = 0.25
_LONG_RUN_NS = 1e6
# More than AFL++ and the hand-off take with a core of their own and a map of the usual size.
_SLOW_ENGINE_NS = 2e5
# A bail takes the time of some dozens of rewound runs.
_COMMON_BAIL_SHARE = 0.005
_MOST_BAILS = 3

_BY_MODE_CODE = {
    "no-server": "Use a dynamically linked afl-fuzz.",
    "no-runtime": "Link the target without -static and -m32, and unset AFL_NO_FORKSRV.",
    "no-fork-server": advice_for_code("build"),
}


def _never_reads_input(summary: Summary) -> bool:
    """A run that bails may go on to read its input in the plain fork."""
    facts = summary.profile.facts
    has_whole_runs = facts.get("runs_observed", 0) > sum(b.count for b in summary.profile.bails)
    return has_whole_runs and facts.get("runs_reading_input") == 0


def warnings(summary: Summary) -> Iterator[str]:
    """What makes the campaign's results other than the user expects."""
    profile = summary.profile
    if _never_reads_input(summary):
        cure = (
            "Run the command by hand on a seed, and see why it ends before reading that file."
            if "@@" in (summary.command or "")
            else "The input is on stdin unless the command has @@ for its file, or -f names one."
        )
        yield f"No run has read the input, so this campaign tests nothing. {cure}"
    writes_counts = profile.facts.get("llvm_profile_counters") or any(
        file.kind == "written" and file.path.endswith(".gcda") for file in profile.files
    )
    if writes_counts and summary.has_vfs and summary.number("runs_rewound"):
        yield (
            "The target is built with -fprofile-instr-generate or --coverage, and the counts that "
            "a rewound run writes are dropped with its other files. Fuzz a build without that "
            "flag, and replay the queue with afl-coverage."
        )
    if error := summary.stats.get("internal_error"):
        yield f"An internal check of afl-rewind has failed; please report it: {error}"


def leading_bails(summary: Summary) -> list[Bail]:
    """The causes that are common enough to cost speed, the commonest first."""
    runs = summary.profile.facts.get("runs_observed", 0)
    ranked = sorted(summary.profile.bails, key=lambda bail: -bail.count)
    return [bail for bail in ranked[:_MOST_BAILS] if bail.count >= runs * _COMMON_BAIL_SHARE]


def _about_bails(summary: Summary) -> Iterator[str]:
    runs = summary.profile.facts.get("runs_observed", 0)
    for bail in leading_bails(summary):
        who = f"{min(bail.count / runs, 1):.1%} of runs bail" if runs else "Set-up stops"
        where = f"at {bail.call}{own_place(bail.stack)}" if bail.call else f"({bail.reason})"
        yield f"{who} {where}. {bail_advice(bail, summary.profile, summary.has_vfs)}"


def _about_mode(summary: Summary) -> Iterator[str]:
    code = str(summary.stats.get("mode_code"))
    if summary.mode == STOCK:
        yield "Add -P profile to afl-fuzz to rewind this target."
    elif code in _BY_MODE_CODE:
        yield _BY_MODE_CODE[code]
    elif code == "refused" and not summary.profile.bails:
        yield advice_for_code(str(summary.stats.get("refusal_code")))
    elif code == "refused" and not summary.profile.facts.get("runs_observed"):
        yield "If the target has __AFL_INIT(), remove it: the snapshot finds its own place."


def _about_own_work(summary: Summary, run_ns: float) -> Iterator[str]:
    snapshot = summary.profile.snapshot
    if summary.profile.facts.get("early_snapshot"):
        yield "Unset AFL_PROFILE_EARLY_SNAPSHOT, which ends start-up at its first draw."
    elif not summary.has_vfs:
        yield "With the VFS more of start-up would run only once. Unset AFL_PROFILE_NO_VFS."
    elif snapshot and snapshot.code == "needs-run" and run_ns >= _LONG_RUN_NS:
        yield (
            f"The target computes for {duration(run_ns)} in each run, after it first needs the "
            f"input{own_place(snapshot.stack)}. If it sets anything up after that point, move that "
            "before it. Otherwise use smaller seeds, or lower the size of inputs with -G."
        )


def _about_time(summary: Summary) -> Iterator[str]:
    profile, shares = summary.profile, time_shares(summary)
    large = {part for part, share in shares.items() if share >= _LARGE_SHARE}
    if "target" in large:
        yield from _about_own_work(summary, shares["target"] * summary.mean_run_ns)
    if "calls" in large and (calls := [c for c in profile.syscalls if c.action != "bailed"]):
        call = max(calls, key=lambda call: call.count)
        per_run = call.count / max(profile.facts.get("runs_observed", 0), 1)
        yield (
            f"System calls take {shares['calls']:.0%} of the time. The commonest is {call.name}, "
            f"{per_run:,.1f} times a run. Turn off the target's logging, or buffer its I/O."
        )
    if "rewind" in large and (pages := profile.facts.get("restored_pages", 0)) >= 256:
        yield (
            f"Rewinding takes {shares['rewind']:.0%} of the time, for {pages:,} pages. Lower the "
            "sizes of the target's buffers and tables."
        )
    if "engine" in large and (ns := shares["engine"] * summary.mean_run_ns) >= _SLOW_ENGINE_NS:
        yield (
            f"{duration(ns)} of each run pass outside the target. Give each instance an idle core. "
            "If it has one, look for a slow custom mutator or output disk, or a huge coverage map."
        )
    if "timeouts" in large:
        yield f"Runs that time out take {shares['timeouts']:.0%} of the time. Lower -t."
    if "forks" in large and summary.mode == "rewind" and not leading_bails(summary):
        yield (
            f"Plain forks take {shares['forks']:.0%} of the time, though few runs bail. They "
            "confirm crashes and timeouts: fix the commonest crash, or lower -t."
        )


def _about_watchdog(summary: Summary) -> Iterator[str]:
    if summary.number("target_random"):
        yield (
            "The target is random by itself, which blurs coverage in any mode. Give it fixed seeds "
            "and a fixed clock, for example under FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION."
        )
    elif summary.number("audit_mismatches"):
        yield (
            "Rewound runs have differed from plain forks. Please report that, with an input from "
            f"{summary.folder}/mismatches."
        )
    if summary.number("files_changed"):
        yield "Another process changes a file that the target reads. Give the target its own copy."
    if summary.number("crashes_unconfirmed"):
        yield (
            f"Some crashes did not repeat in a new process. Their inputs are in {summary.folder}/"
            "crashes_unconfirmed; try each a few times."
        )


def campaign_advice(summary: Summary) -> list[str]:
    topics = (_about_bails, _about_mode, _about_time, _about_watchdog)
    return [advice for topic in topics for advice in topic(summary)]
