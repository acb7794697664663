"""An SVG chart of campaign speeds: a small panel of bars for each target."""

from collections.abc import Iterator, Sequence
from html import escape
from statistics import median

from afl_rewind.terminal import printable

from .catalog import CONFIGS, TITLES
from .report import SPEED, number
from .results import Results

COLUMNS = 3
MARGIN, HEADING, LABELS, PANEL, ROW = 20, 84, 128, 250, 19
LONGEST_BAR = PANEL - 78
INK, FAINT, OURS, STOCK = "#1f2328", "#59636e", "#0969da", "#a8b1bb"


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(printable(text))}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _panel(results: Results, target: str, configs: Sequence[str], x: int, y: int) -> Iterator[str]:
    speeds = [results.numbers("campaign", target, config, SPEED) for config in configs]
    scale = LONGEST_BAR / max([1.0, *(speed for trials in speeds for speed in trials)])
    yield _text(x, y, target, 'font-weight="bold" font-size="14"')
    for row, (config, trials) in enumerate(zip(configs, speeds, strict=True)):
        top = y + 8 + row * ROW
        if not trials:
            continue
        colour = OURS if CONFIGS[config].rewinds or CONFIGS[config].flavor.is_ours else STOCK
        low, high = min(trials) * scale, max(trials) * scale
        yield _box(x, top, max(median(trials) * scale, 1), ROW - 5, colour)
        yield _box(x + low, top + 6.5, high - low, 1, INK)
        yield _text(x + high + 5, top + 11, number(median(trials)))


def _heading(results: Results) -> Iterator[str]:
    yield _text(
        MARGIN, 30, "Executions per second in a campaign", 'font-weight="bold" font-size="17"'
    )
    note = "Median and range; each panel has its own scale. {processor}, AFL++ {engine}."
    yield _text(MARGIN, 50, note.format(**results.machine), f'fill="{FAINT}"')
    for x, colour, name in ((640, STOCK, "Stock AFL++"), (760, OURS, "afl-rewind")):
        yield _box(x, 19, 12, 12, colour)
        yield _text(x + 18, 29, name)


def svg(results: Results) -> str:
    targets, configs = results.targets("campaign"), results.configs("campaign")
    panel_height = len(configs) * ROW + 36
    shapes = list(_heading(results))
    for index, target in enumerate(targets):
        line, column = divmod(index, COLUMNS)
        x, y = MARGIN + LABELS + column * PANEL, HEADING + line * panel_height
        if column == 0:
            for row, config in enumerate(configs):
                style = f'text-anchor="end" fill="{FAINT}"'
                shapes.append(_text(x - 8, y + 19 + row * ROW, TITLES[config], style))
        shapes += _panel(results, target, configs, x, y)
    width = MARGIN + LABELS + COLUMNS * PANEL
    height = HEADING + -(-len(targets) // COLUMNS) * panel_height - 12
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, _box(0, 0, width, height, "#ffffff"), *shapes, "</svg>\n"])
