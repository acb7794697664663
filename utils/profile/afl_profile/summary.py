"""Everything that is known about one instance."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from afl_rewind.campaign import CampaignError, Instance
from afl_rewind.record import read_record

from .profile_file import Profile, read_profile

Stats = dict[str, int | float | str]

# The mode of an instance that runs without -P profile.
STOCK = "stock"
# The mode of one whose statistics are damaged, or not yet written.
UNKNOWN = "unknown"
_NOT_STARTED = "AFL++ has not got past its dry run"

_NUMBERS = (
    *("reprofiles", "runs_profiling", "runs_rewound", "runs_forked", "rewound_share"),
    *("execs_per_sec_profiling", "execs_per_sec_after", "audits", "audit_mismatches"),
)


@dataclass(frozen=True)
class Summary:
    name: str
    folder: str
    command: str | None
    running: bool
    mode: str
    mode_reason: str
    stability: float | None
    stats: Stats
    profile: Profile
    problem: str | None

    @property
    def has_figures(self) -> bool:
        return self.mode not in (STOCK, UNKNOWN)

    @property
    def has_peer(self) -> bool:
        return "runs_set_aside" in self.stats

    @property
    def has_vfs(self) -> bool:
        return self.stats.get("vfs") != 0

    @property
    def runs_after_profiling(self) -> float:
        return self.number("runs_rewound") + self.number("runs_forked")

    @property
    def mean_run_ns(self) -> float:
        speed = self.number("execs_per_sec_after")
        return 1e9 / speed if speed else 0

    def number(self, key: str) -> float:
        value = self.stats.get(key)
        return value if isinstance(value, int | float) else 0


def _typed(text: str) -> int | float | str:
    if re.fullmatch(r"[0-9]{1,20}", text):
        return int(text)
    if re.fullmatch(r"[0-9]{1,20}\.[0-9]+%?", text):
        return float(text.removesuffix("%"))
    return text


def _is_left_over(ours: dict[str, str], engine: dict[str, str]) -> bool:
    """Whether stock AFL++ has used the folder since our files were written."""
    written, updated = _typed(ours.get("last_update", "")), _typed(engine.get("last_update", ""))
    # While a resumed campaign starts up, it is the engine's file that is the old one.
    is_older = isinstance(written, int) and isinstance(updated, int) and written <= updated
    return is_older and ours.get("fuzzer_pid") != engine.get("fuzzer_pid")


def _read_ours(instance: Instance, engine: dict[str, str]) -> dict[str, str]:
    path, ours = instance.folder / "profile_stats", instance.profile_stats()
    # A campaign writes `profile` a moment before this file.
    has_begun = (instance.folder / "profile").exists() and not instance.is_running()
    if not (path.exists() or has_begun or engine):
        return {"mode": UNKNOWN, "mode_reason": _NOT_STARTED}
    if not (path.exists() or has_begun) or _is_left_over(ours, engine):
        return {"mode": STOCK, "mode_reason": "not started with -P profile"}
    if not path.exists():
        raise CampaignError(f"'{path}' is missing")
    if not ours:
        damage = "no line has the form 'key : value'" if path.stat().st_size else "it is empty"
        raise CampaignError(f"'{path}' is damaged: {damage}")
    for key in ("mode", "mode_reason", *_NUMBERS):
        if key not in ours:
            raise CampaignError(f"'{path}' is damaged: it has no line for {key}")
        if key in _NUMBERS and isinstance(_typed(ours[key]), str):
            raise CampaignError(f"'{path}' is damaged: {key} is '{ours[key]}', and not a number")
    return ours


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except CampaignError as error:
        problems.append(str(error))
    except OSError as error:
        problems.append(f"cannot read '{error.filename}': {error.strerror}")


def summarize(instance: Instance) -> Summary:
    """Damaged files become the summary's `problem`, so that the rest can still be shown."""
    problems: list[str] = []
    engine, profile, command = instance.engine_stats(), Profile(), None
    ours = {"mode": UNKNOWN, "mode_reason": "its statistics cannot be read"}
    with _noting(problems):
        ours = _read_ours(instance, engine)
    mode, reason = ours.pop("mode"), ours.pop("mode_reason")
    with _noting(problems):
        if mode != STOCK and reason != _NOT_STARTED:
            profile = read_profile(instance.folder / "profile")
    with _noting(problems):
        command = shlex.join(read_record(instance).command) or None

    stability = _typed(engine.get("stability", ""))
    return Summary(
        name=instance.name,
        folder=str(instance.folder),
        command=command,
        running=instance.is_running(),
        mode=mode,
        mode_reason=reason,
        stability=stability if isinstance(stability, float) else None,
        stats={key: _typed(value) for key, value in ours.items()},
        profile=profile,
        problem="\n".join(problems) or None,
    )
