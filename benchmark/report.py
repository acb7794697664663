"""Results as Markdown: a summary, and the details. Whatever was not measured is left out."""

import re
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from afl_rewind.terminal import printable

from .breakdown import PARTS
from .catalog import BINUTILS_READERS, COMMAND_LINE_PROGRAMS, TITLES
from .corpus_tools import CORPUS_INPUTS, TOOLS
from .ratios import Comparison
from .results import Results, Values

TIMES = "\N{MULTIPLICATION SIGN}"
DASH = "\N{EN DASH}"
SPEED, REWOUND = "execs_per_second", "rewound_percent"
# For runs with no fuzzer, where a configuration only chooses the build.
BUILD_TITLES = {"stock": "No sanitizer", "asan": "ASan", "rezzan": "ReZZan", "lite": "ReZZan lite"}

# The text of a cell, from the trials of one target in one configuration.
Cell = Callable[[list[Values]], str]


def number(value: float) -> str:
    """Three significant digits, or all of those before the point."""
    if 0 < value < 0.1:
        return f"{value:.2g}"
    decimals = 0 if value >= 99.95 or round(value, 9) % 1 == 0 else 1 if value >= 9.995 else 2
    return f"{value:,.{decimals}f}"


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, and the range if there is one."""
    if not values:
        return ""
    low, high = number(min(values)), number(max(values))
    return number(median(values)) + unit + ("" if low == high else f" ({low}{DASH}{high})")


def _value(name: str, convert: Callable[[float], float] = float) -> Cell:
    return lambda trials: spread([convert(float(trial[name])) for trial in trials if name in trial])


def _rewound(trials: list[Values]) -> str:
    modes = sorted({str(trial["mode"]) for trial in trials if "mode" in trial} - {"rewind"})
    return " ".join([_value(REWOUND)(trials), *(f"`{mode}`" for mode in modes)])


def _seconds_to_bug(trials: list[Values]) -> str:
    missed = sum(not trial["found"] for trial in trials)
    return _value("seconds")(trials) + (f", {missed} of {len(trials)} missed" if missed else "")


_MIB = _value("peak_kib", lambda kib: kib / 1024)
_MICROSECONDS = _value(SPEED, lambda speed: 1e6 / speed)
Grid = tuple[str, str, Cell]
SUMMARY_GRIDS: list[Grid] = [
    ("Seconds to find a planted bug", "bugs", _seconds_to_bug),
    ("The floor: microseconds per run", "floor", _MICROSECONDS),
]
DETAILED_GRIDS: list[Grid] = [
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
    ("Long runs: CPU seconds", "long", _value("cpu_seconds")),
    ("Long runs: peak memory, MiB", "long", _MIB),
    ("Scaling: microseconds per run", "scaling", _MICROSECONDS),
    ("The fallback to plain forks: microseconds per run", "fallback", _MICROSECONDS),
]

# A title, a configuration and its baseline.
Pair = tuple[str, str, str]
MAIN_PAIRS: list[Pair] = [
    ("Rewind with ReZZan, over AFL++", "profile-rezzan", "stock"),
    ("Rewind, over AFL++", "profile", "stock"),
    ("Rewind with ReZZan, over AFL++ with ASan", "profile-rezzan", "asan"),
]
OTHER_PAIRS: list[Pair] = [
    ("Rewind with ReZZan, over a hand-written loop with ASan", "profile-rezzan", "loop-asan"),
    ("Rewind without the VFS, over AFL++", "profile-no-vfs", "stock"),
    ("Rewind with ASan, over AFL++ with ASan", "profile-asan", "asan"),
    ("Slowdown of a fork by ReZZan", "stock", "rezzan"),
    ("Slowdown of a fork by ReZZan lite", "stock", "lite"),
    ("Slowdown of a fork by ASan", "stock", "asan"),
]
SPEED_SECTIONS = ("campaign", "replay")
GROUPS = {
    "The nine command-line programs": COMMAND_LINE_PROGRAMS,
    ", ".join(BINUTILS_READERS): BINUTILS_READERS,
}
SANITIZER_COSTS = {
    "CPU time of a long run": Comparison("long", "rezzan", "asan", "cpu_seconds"),
    "Peak memory of a long run": Comparison("long", "rezzan", "asan", "peak_kib"),
    "Peak memory of a fork": Comparison("replay", "rezzan", "asan", "peak_kib"),
}


def _escaped(cell: str) -> str:
    """A user's program may have any name."""
    return re.sub(r"([|<\[\\])", r"\\\1", printable(cell))


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Rows and columns with no figure are dropped, and so is a table with none."""
    body = [row for row in rows if any(row[1:])]
    kept = [n for n in range(len(header)) if any(row[n] for row in body)]
    rule = ["---", *["--:"] * (len(header) - 1)]
    lines = [f"| {' | '.join(_escaped(row[n]) for n in kept)} |" for row in (header, rule, *body)]
    return "\n".join([f"### {title}", "", *lines]) if body else ""


def _times(ratio: float | None) -> str:
    return number(ratio) + TIMES if ratio else ""


def _measured_targets(results: Results) -> list[str]:
    return list(dict.fromkeys(t for section in SPEED_SECTIONS for t in results.targets(section)))


def _mean(results: Results, comparison: Comparison, targets: Sequence[str]) -> str:
    """The geometric mean, the two extremes, and how many targets it leaves out."""
    ratios = comparison.each(results, targets)
    ranked = sorted(ratios, key=ratios.__getitem__)
    parts = [_times(comparison.mean(results, targets))]
    if len(ranked) > 1:
        low, high = (f"{_times(ratios[name])} ({name})" for name in (ranked[0], ranked[-1]))
        parts.append(f"from {low} to {high}")
    if 0 < len(ranked) < len(targets):
        parts.append(f"on {len(ranked)} of {len(targets)} targets")
    return ", ".join(parts)


def _means(results: Results, title: str, pairs: Sequence[Pair], targets: Sequence[str]) -> str:
    rows = (
        [name, *(_mean(results, Comparison(section, *pair), targets) for section in SPEED_SECTIONS)]
        for name, *pair in pairs
    )
    return _table(title, ["", "Campaigns", "Replay"], rows)


def _headline(results: Results) -> str:
    targets = _measured_targets(results)
    title = f"Speed: geometric mean and range over all {len(targets)} targets"
    return _means(results, title if len(targets) > 1 else "Speed", MAIN_PAIRS, targets)


def _by_target(results: Results) -> str:
    """Each target, then each group that was measured whole."""
    comparisons = [Comparison(s, *pair) for _, *pair in MAIN_PAIRS for s in SPEED_SECTIONS]
    header = ["", "AFL++, execs/s"]
    for title, *_ in MAIN_PAIRS:
        header += [f"{title}: campaign", "Replay"]

    def row(target: str) -> list[str]:
        ratios = (spread(comparison.trials(results, target), TIMES) for comparison in comparisons)
        return [target, spread(results.numbers("campaign", target, "stock", SPEED)), *ratios]

    def group_mean(comparison: Comparison, targets: Sequence[str]) -> str:
        is_whole = len(comparison.each(results, targets)) == len(targets)
        return _times(comparison.mean(results, targets)) if is_whole else ""

    rows = [row(target) for target in _measured_targets(results)]
    for name, targets in GROUPS.items():
        rows.append([f"**{name}**", "", *(group_mean(c, targets) for c in comparisons)])
    return _table("Speed by target", header, rows)


def _not_rewound(results: Results) -> str:
    """Names the campaigns under -P profile in which more than one run in a hundred was forked."""
    configs = ("profile-rezzan", "profile")
    rows = [
        [target, *(_rewound(results.trials("campaign", target, c)) for c in configs)]
        for target in results.targets("campaign")
        if any(n < 99 for c in configs for n in results.numbers("campaign", target, c, REWOUND))
    ]
    header = ["", *(TITLES[config] for config in configs)]
    return _table("Campaigns that rewound less than 99% of their runs", header, rows)


def _automatic_snapshot(results: Results) -> str:
    def cell(section: str, config: str) -> str:
        automatic, by_hand = (
            results.numbers(section, target, config, SPEED)
            for target in ("cpython", "cpython-init")
        )
        return _times(median(automatic) / median(by_hand)) if automatic and by_hand else ""

    title = "Speed of embedded CPython without `__AFL_INIT()`, over that with one"
    rows = (
        [TITLES[config], *(cell(section, config) for section in SPEED_SECTIONS)]
        for config in ("stock", "profile", "profile-rezzan")
    )
    return _table(title, ["", "Campaigns", "Replay"], rows)


def _sanitizer_costs(results: Results) -> str:
    rows = (
        [name, _mean(results, comparison, results.targets(comparison.section))]
        for name, comparison in SANITIZER_COSTS.items()
    )
    return _table("ReZZan over ASan, with no rewinding", ["", "Geometric mean and range"], rows)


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


def _corpus_tools(results: Results) -> str:
    def cell(target: str, tool: str) -> str:
        stock, ours = (
            results.numbers("corpus", target, c, tool) for c in ("rezzan", "profile-rezzan")
        )
        ratio = _times(median(stock) / median(ours)) if stock and ours else ""
        return ratio and f"{ratio}: {spread(stock)} s, {spread(ours)} s"

    title = (
        f"Corpus tools on {CORPUS_INPUTS:,} inputs: the gain, and times without and with rewinding"
    )
    rows = (
        [target, *(cell(target, tool) for tool in TOOLS)] for target in results.targets("corpus")
    )
    return _table(title, ["", *TOOLS], rows)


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
        _escaped(f"- {k.section}, {k.target}, {k.config}, trial {k.trial}: {error.splitlines()[0]}")
        for k, error in results.errors().items()
    ]
    return "\n".join(["### Measurements that failed", "", *lines]) if lines else ""


def _provenance(results: Results) -> str:
    machine = (
        "{processor} (cores: {cores}), Linux {kernel}, AFL++ {engine}, locale {locale}".format(
            **results.machine
        )
    )
    runs = ("- `{command}`, on {date} at commit {commit}".format(**i) for i in results.invocations)
    legend = "A cell for one target gives the median of its trials, then their range."
    return "\n".join([f"Measured on {machine}, with:", "", *runs, "", legend])


def _joined(*blocks: str) -> str:
    return "\n\n".join(block.rstrip() for block in blocks if block) + "\n"


def summary(results: Results) -> str:
    """What a reader needs. The rest is in `markdown`, and all of it in the JSON."""
    return _joined(
        _provenance(results),
        _headline(results),
        _by_target(results),
        _not_rewound(results),
        _automatic_snapshot(results),
        _sanitizer_costs(results),
        *(_grid(results, *grid) for grid in SUMMARY_GRIDS),
        _corpus_tools(results),
        _breakdown(results),
        _failures(results),
    )


def markdown(results: Results) -> str:
    return _joined(
        summary(results),
        _means(results, "Other ratios of speed", OTHER_PAIRS, _measured_targets(results)),
        *(_grid(results, *grid) for grid in DETAILED_GRIDS),
        _instances(results),
    )
