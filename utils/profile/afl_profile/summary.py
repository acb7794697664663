"""Everything that is known about one instance."""

import re
from dataclasses import dataclass

from afl_rewind.campaign import CampaignError, Instance

from .profile_file import Profile, read_profile

Stats = dict[str, int | float | str]

# The mode of an instance that runs without -P profile.
STOCK = "stock"


@dataclass(frozen=True)
class Summary:
    name: str
    folder: str
    running: bool
    mode: str
    mode_reason: str
    stability: float | None
    stats: Stats
    profile: Profile
    problem: str | None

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


def summarize(instance: Instance) -> Summary:
    """A damaged profile becomes the summary's `problem`, so that the rest can still be shown."""
    ours, engine = instance.profile_stats(), instance.engine_stats()
    if not ours or _is_left_over(ours, engine):
        ours = {"mode": STOCK, "mode_reason": "not started with -P profile"}
    mode, reason = ours.pop("mode", "unknown"), ours.pop("mode_reason", "not recorded")

    profile, problem = Profile(), None
    try:
        if mode != STOCK:
            profile = read_profile(instance.folder / "profile")
    except CampaignError as error:
        problem = str(error)
    except OSError as error:
        problem = f"cannot read '{error.filename}': {error.strerror}"

    stability = _typed(engine.get("stability", ""))
    return Summary(
        name=instance.name,
        folder=str(instance.folder),
        running=instance.is_running(),
        mode=mode,
        mode_reason=reason,
        stability=stability if isinstance(stability, float) else None,
        stats={key: _typed(value) for key, value in ours.items()},
        profile=profile,
        problem=problem,
    )
