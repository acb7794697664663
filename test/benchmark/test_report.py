"""From measurements to tables and a chart."""

from xml.etree import ElementTree

import pytest

from benchmark import chart, report
from benchmark.__main__ import publish
from benchmark.breakdown import classify, parse_samples
from benchmark.results import Key, Results

MACHINE = {"processor": "A & B", "cores": "2", "kernel": "6.1", "locale": "C", "engine": "4.04c"}
SPEEDS = {
    ("readelf", "stock"): [100, 90, 500],
    ("readelf", "profile"): [200, 210, 190],
    ("nm", "stock"): [1000],
    ("nm", "profile"): [8000],
    ("json", "stock"): [10],
    ("json", "profile"): [5000],
}


def plain(text):
    return text.replace(report.TIMES, "x").replace(report.DASH, "-")


@pytest.fixture
def results():
    measurements = {
        Key("campaign", target, config, trial): {"execs_per_second": speed}
        for (target, config), speeds in SPEEDS.items()
        for trial, speed in enumerate(speeds)
    }
    return Results(MACHINE, [], measurements)


def test_summary_leads_with_the_mean_over_every_target_and_its_range(results):
    text = plain(report.summary(results))
    first_table = text.split("###")[1]
    assert "over all 3 targets" in first_table
    assert "| Rewind, over AFL++ | 20x, from 2x (readelf) to 500x (json) |" in first_table
    assert "| readelf | 100 (90-500) | 2x (0.38-2.33) |" in text
    assert "ASan" not in text, "what was not measured must not appear"
    assert "| readelf | 100 (90-500) | 200 (190-210) |" in plain(report.markdown(results))


def test_group_has_a_mean_only_if_it_was_measured_whole(results):
    assert "**" not in report.summary(results)
    for target in ("objdump", "size"):
        for config, speed in (("stock", 1), ("profile", 4)):
            results.measurements[Key("campaign", target, config, 0)] = {"execs_per_second": speed}
    assert "| **readelf, objdump, nm, size** |  | 4x |" in plain(report.summary(results))


def test_campaign_that_was_not_rewound_is_named(results):
    assert "less than 99%" not in report.summary(results)
    forked = {"mode": "fork", "rewound_percent": 3}
    results.measurements[Key("campaign", "nm", "profile", 0)] |= forked
    assert "| nm | 3 `fork` |" in report.summary(results)


def test_name_of_a_program_stays_text(results):
    results.measurements[Key("campaign", "a|<b>\x1b", "stock", 0)] = {"execs_per_second": 1}
    assert r"| a\|\<b>\\x1b | 1 |" in report.summary(results)
    assert r"a|<b>\x1b" in "".join(ElementTree.fromstring(chart.svg(results)).itertext())


def test_failures_and_missed_bugs_are_shown(results):
    results.measurements |= {
        Key("campaign", "nm", "profile", 0): {"error": "it broke\nat length"},
        Key("bugs", "heap-overflow", "asan", 0): {"found": False, "seconds": 10},
        Key("bugs", "heap-overflow", "asan", 1): {"found": True, "seconds": 2},
    }
    text = plain(report.markdown(results))
    assert "| 31.6x, from 2x (readelf) to 500x (json), on 2 of 3 targets |" in text
    assert "- campaign, nm, profile, trial 0: it broke\n" in text
    assert "| heap-overflow | 6 (2-10), 1 of 2 missed |" in text


def test_measuring_again_leaves_no_earlier_trial(results):
    results.forget([Key("campaign", "readelf", "stock", 0)])
    assert results.trials("campaign", "readelf", "stock") == []
    assert len(results.trials("campaign", "readelf", "profile")) == 3


def test_bars_are_in_proportion(results):
    boxes = ElementTree.fromstring(chart.svg(results)).findall("{*}rect")
    bars = [float(box.get("width")) for box in boxes if box.get("height") == str(chart.ROW - 5)]
    assert len(bars) == len(SPEEDS)
    assert bars[1] / bars[0] == pytest.approx(2, rel=0.01)
    assert bars[3] / bars[2] == pytest.approx(8, rel=0.01)


def test_publishing_replaces_only_the_results(results, tmp_path):
    page = tmp_path / "performance.md"
    page.write_text("# Title\n\n## Results\n\n### stale\n\n## Method\n\nkept\n")
    publish(results, page)
    assert page.read_text().startswith(f"# Title\n\n## Results\n\n{report.summary(results)}")
    assert page.read_text().endswith(")\n\n## Method\n\nkept\n")
    assert Results.load(tmp_path / "performance.json") == results
    assert "stale" not in page.read_text()
    assert (tmp_path / "performance.svg").read_text() == chart.svg(results)


PERF_SCRIPT = """
 1
\t 10 has_new_bits (/usr/bin/afl-fuzz)

 1
\t ff futex_wait ([kernel.kallsyms])
\t 10 syscall (/lib/libc.so.6)

 1
\t 10 answer_request (/a b/libserver.so)

 2
\t ff futex_wake ([kernel.kallsyms])
\t 10 os_ring (/a b/librewind.so)

 2
\t ff getrusage ([kernel.kallsyms])
\t 10 restore (/a b/librewind.so)

 2
\t 10 file_read (/a b/librewind.so)
\t 10 main (/bin/target)

 2
\t ff handle_mm_fault ([kernel.kallsyms])
\t 10 parse(char const*) (/bin/target)

 3
\t 10 main (/bin/target)
"""


def test_samples_are_charged_to_the_code_that_caused_them():
    sources = {"restore": "/x/instrumentation/rewind/memory/r.c", "file_read": "/x/utils/vfs/f.c"}
    parts = list(classify(list(parse_samples(PERF_SCRIPT)), 1, sources))
    assert parts == ["engine", *["hand-off"] * 3, "rewind", "gate", "target", "other"]
