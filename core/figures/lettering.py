"""How much room text takes, in points. Letters differ too much in width to be counted."""

import textwrap

from core.figures.text import label


def width_of(text: str, size: float) -> float:
    """Of its widest line."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    lines = text.splitlines() or [""]
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)


def fitted(name: str, room: float, size: float, lines: int = 1) -> str:
    """The name within this width and these lines. If it is still too long, it loses its middle."""
    letters = int(2.5 * room / size)
    while letters > 4:
        parts = textwrap.wrap(label(name, letters * lines), letters)
        if len(parts) > lines:
            parts[lines - 1 :] = [label(" ".join(parts[lines - 1 :]), letters)]
        if (excess := width_of(text := "\n".join(parts), size) / room) <= 1:
            return text
        letters = int(max(map(len, parts)) / excess)
    return label(name, 4)
