"""How fast a campaign is, and where its time goes."""

from .summary import STOCK, UNKNOWN, Summary

TIME_PARTS = {
    "target": "the target's own code",
    "calls": "answering its system calls",
    "rewind": "rewinding",
    "engine": "AFL++, the hand-off and waiting for the core",
    "forks": "plain forks",
    "timeouts": "runs that time out",
    "workers": "new workers",
    "audits": "audits",
}


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:,.1f} {unit}"
    return f"{nanoseconds / 1e3:.1f} us"


def time_shares(summary: Summary) -> dict[str, float]:
    """Each part's share of the time after profiling, the largest first."""
    time = summary.profile.time
    total = sum(time.values()) if summary.runs_after_profiling else 0
    ranked = sorted(time, key=time.__getitem__, reverse=True)
    return {part: time[part] / total for part in ranked} if total > 0 else {}


def verdict(summary: Summary) -> str:
    speed = f"{summary.number('execs_per_sec_after'):,.0f} execs/s"
    if summary.mode == UNKNOWN:
        return f"None, because {summary.mode_reason}."
    if summary.mode == STOCK:
        return f"Not rewound: {summary.mode_reason}."
    if summary.mode == "fork":
        return f"Not rewound, at {speed}: {summary.mode_reason}."
    if summary.mode == "profiling" or not summary.runs_after_profiling:
        return "Too early to tell: no run has followed the latest profiling phase."
    sentences = [f"{summary.number('rewound_share'):.2f}% of runs are rewound, at {speed}."]
    if shares := time_shares(summary):
        part, share = next(iter(shares.items()))
        sentences.append(f"The most time, {share:.0%}, goes to {TIME_PARTS.get(part, part)}.")
    return " ".join(sentences)
