"""Explain a live or finished campaign of `afl-fuzz -P profile`."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from afl_rewind.campaign import CampaignError, find_instances
from afl_rewind.command import run

from .advice import campaign_advice, warnings
from .bail_advice import bail_advice
from .summary import Summary, summarize
from .text import describe, overview
from .verdict import verdict

_TABLE_ROWS = 20


def _as_json(summary: Summary) -> dict[str, object]:
    record = asdict(summary)
    record |= record.pop("profile")
    record["bails"] = [
        asdict(bail) | {"advice": bail_advice(bail, summary.profile, summary.has_vfs)}
        for bail in summary.profile.bails
    ]
    return record | {
        "verdict": verdict(summary),
        "warnings": list(warnings(summary)),
        "advice": campaign_advice(summary),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="afl-profile", description=__doc__)
    parser.add_argument(
        "out", metavar="OUT", type=Path, help="the -o folder of afl-fuzz, or one instance in it"
    )
    parser.add_argument("--all", action="store_true", help="do not shorten long tables and stacks")
    parser.add_argument("--json", action="store_true", help="print everything as JSON")
    arguments = parser.parse_args()

    summaries = [summarize(instance) for instance in find_instances(arguments.out)]
    if arguments.json:
        print(json.dumps({"instances": [_as_json(summary) for summary in summaries]}, indent=2))
    else:
        parts = [overview(summaries)] if len(summaries) > 1 else []
        parts += [describe(s, None if arguments.all else _TABLE_ROWS) for s in summaries]
        print("\n\n".join(parts))
    if problems := [summary.problem for summary in summaries if summary.problem]:
        raise CampaignError("\n".join(problems))


if __name__ == "__main__":
    run(main)
