"""Results as Markdown tables. Whatever was not measured is left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median

from .breakdown import PARTS
from .catalog import HEADLINE_TARGETS, TARGETS, TITLES
from .ratios import Comparison
from .results import Results, Values

TIMES = "\N{MULTIPLICATION SIGN}"
DASH = "\N{EN DASH}"
SPEED = "execs_per_second"
# For runs with no fuzzer, where a configuration only chooses the build.
BUILD_TITLES = {"stock": "No sanitizer", "asan": "ASan", "rezzan": "ReZZan", "lite": "ReZZan lite"}

# The text of a cell, from the trials of one target in one configuration.
Cell = Callable[[list[Values]], str]


def number(value: float) -> str:
    """Three significant digits, or all of those before the point."""
    decimals = 0 if value >= 99.95 or value == int(value) else 1 if value >= 9.995 else 2
    return f"{value:,.{decimals}f}"


def spread(values: Sequence[float]) -> str:
    """The median, and the range if there is one."""
    if not values:
        return ""
    low, high = number(min(values)), number(max(values))
    return low if low == high else f"{number(median(values))} ({low}{DASH}{high})"


def _value(name: str, convert: Callable[[float], float] = float) -> Cell:
    return lambda trials: spread([convert(float(trial[name])) for trial in trials if name in trial])


def _rewound(trials: list[Values]) -> str:
    modes = sorted({str(trial["mode"]) for trial in trials if "mode" in trial} - {"rewind"})
    return " ".join([_value("rewound_percent")(trials), *(f"`{mode}`" for mode in modes)])


def _seconds_to_bug(trials: list[Values]) -> str:
    missed = sum(not trial["found"] for trial in trials)
    return _value("seconds")(trials) + (f", {missed} of {len(trials)} missed" if missed else "")


_MIB = _value("peak_kib", lambda kib: kib / 1024)
_MICROSECONDS = _value(SPEED, lambda speed: 1e6 / speed)
GRIDS: list[tuple[str, str, Cell]] = [
    ("Campaigns: executions per second", "campaign", _value(SPEED)),
    ("Campaigns: the same from launch to exit", "campaign", _value("whole_execs_per_second")),
    ("Campaigns: edges", "campaign", _value("edges")),
    ("Campaigns: stability, %", "campaign", _value("stability_percent")),
    ("Campaigns: runs rewound after profiling, %", "campaign", _rewound),
    ("Campaigns: time in audits, %", "campaign", _value("audit_percent")),
    ("Replay: executions per second", "replay", _value(SPEED)),
    ("Replay: runs rewound after profiling, %", "replay", _rewound),
    ("Replay: page faults per run", "replay", _value("faults_per_run")),
    ("Replay: system calls per run", "replay", _value("syscalls_per_run")),
    ("Replay: peak memory, MiB", "replay", _MIB),
    ("Seconds to find a planted bug", "bugs", _seconds_to_bug),
    ("Long runs: CPU seconds", "long", _value("cpu_seconds")),
    ("Long runs: peak memory, MiB", "long", _MIB),
    ("Scaling: microseconds per run", "scaling", _MICROSECONDS),
    ("The floor: microseconds per run", "floor", _MICROSECONDS),
    ("The fallback to plain forks: microseconds per run", "fallback", _MICROSECONDS),
]

SPEED_RATIOS = [
    ("Rewind with ReZZan, over AFL++", "profile-rezzan", "stock"),
    ("Rewind with ReZZan, over AFL++ with ASan", "profile-rezzan", "asan"),
    ("Rewind, over AFL++", "profile", "stock"),
    ("Rewind without the VFS, over AFL++", "profile-no-vfs", "stock"),
    ("Rewind with ASan, over AFL++ with ASan", "profile-asan", "asan"),
    ("Slowdown of a fork by ReZZan", "stock", "rezzan"),
    ("Slowdown of a fork by ReZZan lite", "stock", "lite"),
    ("Slowdown of a fork by ASan", "stock", "asan"),
]
TARGET_RATIOS = [
    ("Campaign speed: rewind, over AFL++", Comparison("campaign", "profile", "stock")),
    ("Replay speed: rewind, over AFL++", Comparison("replay", "profile", "stock")),
    (
        "Replay speed: rewind with ReZZan, over AFL++",
        Comparison("replay", "profile-rezzan", "stock"),
    ),
    (
        "Campaign speed: rewind with ReZZan, over the harness with ASan",
        Comparison("campaign", "profile-rezzan", "loop-asan"),
    ),
    (
        "Replay speed: rewind with ReZZan, over the harness with ASan",
        Comparison("replay", "profile-rezzan", "loop-asan"),
    ),
    (
        "Peak memory of a fork: ReZZan, over ASan",
        Comparison("replay", "rezzan", "asan", "peak_kib"),
    ),
    (
        "CPU time of a long run: ReZZan, over ASan",
        Comparison("long", "rezzan", "asan", "cpu_seconds"),
    ),
    (
        "Peak memory of a long run: ReZZan, over ASan",
        Comparison("long", "rezzan", "asan", "peak_kib"),
    ),
]


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Rows and columns with no figure are dropped, and so is a table with none."""
    body = [row for row in rows if any(row[1:])]
    kept = [n for n in range(len(header)) if any(row[n] for row in body)]
    rule = ["---", *["--:"] * (len(header) - 1)]
    lines = [f"| {' | '.join(row[n] for n in kept)} |" for row in (header, rule, *body)]
    return "\n".join([f"### {title}", "", *lines]) if body else ""


def _times(ratio: float | None) -> str:
    return number(ratio) + TIMES if ratio else ""


def _ratio_tables(results: Results) -> Iterator[str]:
    measured = {*results.targets("campaign"), *results.targets("replay")}
    headline = [target for target in HEADLINE_TARGETS if target in measured]

    def mean(comparison: Comparison) -> str:
        used = len(comparison.each(results, headline))
        partial = f" ({used} of {len(headline)} targets)" if 0 < used < len(headline) else ""
        return _times(comparison.mean(results, headline)) + partial

    yield _table(
        f"Speed: geometric means over {', '.join(headline)}",
        ["", "Campaigns", "Replay"],
        (
            [title, *(mean(Comparison(section, *pair)) for section in ("campaign", "replay"))]
            for title, *pair in SPEED_RATIOS
        ),
    )
    names = list(TARGETS)
    yield _table(
        "Ratios by target",
        ["", *names, "Geometric mean"],
        (
            [
                title,
                *(_times(ratio.on(results, name)) for name in names),
                _times(ratio.mean(results, names)),
            ]
            for title, ratio in TARGET_RATIOS
        ),
    )


def _grid(results: Results, title: str, section: str, cell: Cell) -> str:
    targets, configs = results.targets(section), results.configs(section)
    rows = (
        [target, *(cell(results.trials(section, target, config)) for config in configs)]
        for target in targets
    )
    titles = BUILD_TITLES if section == "long" else TITLES
    return _table(title, ["", *(titles[config] for config in configs)], rows)


def _instances(results: Results) -> str:
    def row(target: str) -> list[str]:
        one, two = (
            results.numbers("instances", target, "profile-rezzan", n) for n in ("one", "two")
        )
        return [
            target,
            spread(one),
            spread(two),
            _times(median(two) / median(one) if one else None),
        ]

    title = "Instances: executions per second, rewind with ReZZan"
    return _table(title, ["", "One", "Two", "Ratio"], map(row, results.targets("instances")))


def _breakdown(results: Results) -> str:
    def row(target: str) -> list[str]:
        parts = [results.numbers("breakdown", target, "profile-rezzan", part) for part in PARTS]
        totals = [sum(trial) for trial in zip(*parts, strict=True)]
        return [target, *map(spread, parts), spread(totals)]

    title = "One run in parts: microseconds, rewind with ReZZan"
    header = ["", *map(str.capitalize, PARTS), "Total"]
    return _table(title, header, map(row, results.targets("breakdown")))


def _failures(results: Results) -> str:
    lines = [
        f"- {key.section}, {key.target}, {key.config}, trial {key.trial}: {error.splitlines()[0]}"
        for key, error in results.errors().items()
    ]
    return "\n".join(["### Measurements that failed", "", *lines]) if lines else ""


def _provenance(results: Results) -> str:
    machine = (
        "{processor} (cores: {cores}), Linux {kernel}, AFL++ {engine}, locale {locale}".format(
            **results.machine
        )
    )
    runs = ("- `{command}`, on {date} at commit {commit}".format(**i) for i in results.invocations)
    legend = "A cell gives the median of its trials, then their range."
    return "\n".join([f"Measured on {machine}, with:", "", *runs, "", legend])


def markdown(results: Results) -> str:
    blocks = [
        _provenance(results),
        *_ratio_tables(results),
        *(_grid(results, *grid) for grid in GRIDS),
        _instances(results),
        _breakdown(results),
        _failures(results),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
