"""Draws the benchmark's headline times as an SVG."""

from pathlib import Path


def draw(groups: dict[str, dict[str, float]], path: Path) -> None:
    """A titled group of bars for each entry, each on its own scale."""
    parts, y = [], 8
    for title, seconds in groups.items():
        parts.append(f'<text x="10" y="{y + 16}" font-weight="bold">{title}</text>')
        y += 26
        for name, value in seconds.items():
            width, colour = 440 * value / max(seconds.values()), "#2f6fde" if name == "agentmart" else "#a8b0bc"
            parts.append(f'<text x="10" y="{y + 13}">{name}</text>')
            parts.append(f'<rect x="130" y="{y}" width="{width:.0f}" height="17" fill="{colour}"/>')
            parts.append(f'<text x="{136 + width:.0f}" y="{y + 13}">{value:.3g} s</text>')
            y += 22
        y += 8
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{y}" font-family="sans-serif" font-size="13">'
    path.write_text("\n".join([frame, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"]))
