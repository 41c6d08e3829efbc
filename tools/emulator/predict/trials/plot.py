"""Predicted against measured times as SVG: both axes logarithmic, and a mark for each bound."""

import html
import math

from tools.emulator.predict.trials.score import Trial

LEFT, TOP, SIDE = 70, 16, 480
CIRCLE = "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"
SQUARE, TRIANGLE, DIAMOND = "M-4-4h8v8h-8z", "M0-5.5l5.5 9.5h-11z", "M0-5.5L5.5 0 0 5.5-5.5 0z"
MARKS = {  # shapes as well as colours, for those who cannot tell the colours apart
    "dram": ("DRAM", "#2563eb", CIRCLE),
    "l2": ("L2", "#06b6d4", SQUARE),
    "l1": ("L1", "#059669", TRIANGLE),
    "shared": ("shared memory", "#84cc16", DIAMOND),
    "atomics": ("atomics", "#9333ea", SQUARE),
    "arithmetic": ("arithmetic", "#ea580c", CIRCLE),
    "tensor": ("tensor cores", "#be123c", TRIANGLE),
    "latency": ("latency", "#eab308", DIAMOND),
    "launch": ("the launch", "#1e293b", TRIANGLE),
    "copy": ("a copy", "#94a3b8", SQUARE),
}
BANDS = {2: "#eef2f7", 1.25: "#d5deea"}  # around the diagonal, by factor


def mark(bound: str, x: float, y: float, title: str = "") -> str:
    _, colour, shape = MARKS[bound]
    return (
        f'<path d="{shape}" transform="translate({x:.1f} {y:.1f})" fill="{colour}" stroke="#fff"'
        f' stroke-width="0.7"><title>{html.escape(title)}</title></path>'
    )


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="{anchor}">{words}</text>'


def legend(bounds: set[str]) -> list[str]:
    x, y = LEFT + SIDE + 24, TOP + 8
    parts = [text(x, y, "Predicted bound")]
    for bound in filter(bounds.__contains__, MARKS):
        y += 22
        parts += [mark(bound, x + 7, y), text(x + 22, y, MARKS[bound][0])]
    y += 16
    for factor, colour in reversed(BANDS.items()):
        y += 22
        parts.append(f'<rect x="{x}" y="{y - 7}" width="14" height="14" fill="{colour}"/>')
        parts.append(text(x + 22, y, f"within {factor:g} times"))
    return parts


def plot(trials: list[Trial]) -> str:
    exponents = [math.log10(ms) for trial in trials for ms in (trial.measured, trial.predicted)]
    low, high = min(exponents) - 0.2, max(exponents) + 0.2
    right, bottom = LEFT + SIDE, TOP + SIDE

    def along(ms: float) -> float:
        return SIDE * (math.log10(ms) - low) / (high - low)

    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for factor, colour in BANDS.items():
        reach = along(factor) - along(1)
        corners = f"M{LEFT} {bottom}v{-reach:.1f}L{right - reach:.1f} {TOP}H{right}v{reach:.1f}"
        parts.append(f'<path d="{corners}L{LEFT + reach:.1f} {bottom}z" fill="{colour}"/>')
    for exponent in range(math.ceil(low), math.floor(high) + 1):
        ms = 10.0**exponent
        x, y = LEFT + along(ms), bottom - along(ms)
        parts.append(f'<path d="M{x:.1f} {TOP}V{bottom}M{LEFT} {y:.1f}H{right}" stroke="#cbd5e1"/>')
        parts += [text(x, bottom + 14, f"{ms:g}", "middle"), text(LEFT - 8, y, f"{ms:g}", "end")]
    frame = f"M{LEFT} {bottom}V{TOP}H{right}V{bottom}H{LEFT}L{right} {TOP}"
    parts.append(f'<path d="{frame}" fill="none" stroke="#64748b"/>')
    parts.append(text(LEFT + SIDE / 2, bottom + 36, "measured ms", "middle"))
    upright = text(-TOP - SIDE / 2, 16, "predicted ms", "middle")
    parts.append(f'<g transform="rotate(-90)">{upright}</g>')
    for trial in trials:
        x, y = LEFT + along(trial.measured), bottom - along(trial.predicted)
        parts.append(mark(trial.bound, x, y, trial.name))
    parts += legend({trial.bound for trial in trials})

    height = bottom + 52
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}"'
        f' viewBox="0 0 720 {height}" font-family="Helvetica, Arial, sans-serif" font-size="13"'
        ' fill="#1e293b">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
