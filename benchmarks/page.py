"""The web page in Chromium, from a click or an address until the screen can be used."""

import itertools
from collections.abc import Iterator
from typing import Any

from benchmarks import workloads
from benchmarks.cases import Bench
from benchmarks.measure import seconds
from tests.browser.pages import chromium, new_page
from tests.browser.sheets import question
from tests.harness import ADMIN_KEY

# Playwright's own waits look again only every 100 ms or more, and this on every frame.
_IS_SHOWN = "(selector) => document.querySelector('main:not([aria-busy])')?.querySelector(selector)"
_HAS_TEXT = "([element, text]) => element.textContent.includes(text)"


def timings(bench: Bench, scale: int) -> dict[str, float]:
    with chromium() as browser:
        with new_page(browser, bench.service.url) as page:
            timed = dict(as_student(page, bench, scale))
        with new_page(browser, bench.service.url) as page:
            return timed | dict(as_admin(page, bench, scale))


def load(page: Any, path: str, selector: str) -> None:
    page.goto("about:blank")
    page.goto(f"#/{path}", wait_until="commit")
    page.wait_for_function(_IS_SHOWN, arg=selector)


def follow(page: Any, path: str, selector: str) -> float:
    """From another screen of the open page."""

    def go(to: str, shown: str) -> None:
        page.evaluate(
            "(to) => { document.querySelector('main').ariaBusy = true; location.hash = to }", to
        )
        page.wait_for_function(_IS_SHOWN, arg=shown)

    def timed() -> float:
        go("#/nowhere", "h1")
        return seconds(lambda: go(f"#/{path}", selector), repeats=1, warm_up=False)

    return sorted(timed() for _ in range(3))[1]


def as_student(page: Any, bench: Bench, scale: int) -> Iterator[tuple[str, float]]:
    taught = bench.taught(scale)
    link, sheet = f"key/{taught.keys[taught.names[1]]}", f"assignments/{taught.id}"
    yield (
        "A student's first visit, by their link",
        seconds(lambda: load(page, link, ".assignments a"), repeats=1, warm_up=False),
    )
    yield "Their sheet, until it can be answered", follow(page, sheet, "section input")
    yield "The same in a new tab", seconds(lambda: load(page, sheet, "section input"))
    card, guesses = question(page, "how-many"), itertools.count(1000)
    box, element = card.get_by_role("textbox"), card.element_handle()
    left = taught.client.request("GET", f"{taught.path}?student=s1")["attempts_left"]["how-many"]
    counts = itertools.count(left - 1, -1)

    def hand_in() -> None:
        box.fill(str(next(guesses)))
        card.locator("button.primary").dispatch_event("click")
        page.wait_for_function(_HAS_TEXT, arg=[element, f"{next(counts)} attempts left"])

    yield "Handing in an answer, until its mark shows", seconds(hand_in)


def as_admin(page: Any, bench: Bench, scale: int) -> Iterator[tuple[str, float]]:
    taught, (kind, params) = bench.taught(scale), workloads.TRIVIAL
    bench.client.batch([{"kind": kind, "params": params}] * 100 * scale)
    trace = bench.finished(workloads.TRACE, scale)
    listing = bench.finished(workloads.LISTING, scale)
    load(page, f"key/{ADMIN_KEY}", "h1")
    screens = {
        "The gradebook of 40 students": f"assignments/{taught.id}/grades",
        "Their submissions": f"assignments/{taught.id}/submissions",
        "The list of 100 jobs": "jobs",
        "A trace of 1,000 steps": f"jobs/{trace.id}",
        "A job with 10,000 regions": f"jobs/{listing.id}",
    }
    for title, path in screens.items():
        yield title, follow(page, path, "tbody tr")
