"""The card of the agent's latest run."""

from textual.strip import Strip

from cockpit.review.model.run import Run, RunState
from cockpit.text import short
from cockpit.tui.shell.theme import Palette
from cockpit.tui.widgets.markdown import prose
from cockpit.tui.widgets.paint import BOLD, Part, flowed, hanging, line, wrapped
from cockpit.tui.widgets.parts import verdict_part


def run_lines(run: Run, head: str, width: int, palette: Palette) -> list[Strip]:
    muted = palette.muted
    facts = [f"{run.mode} review by {run.agent}", *run.facts]
    if run.cost is not None or run.tokens:
        facts.append(run.spend)
    lines = wrapped(_standing(run, palette), width)
    if run.is_running and run.activity:
        lines.append(line([(run.activity, muted)], width))
    lines += flowed(([(fact, muted)] for fact in facts), width, palette)
    if run.head != head:
        lines += wrapped([(f"It read {short(run.head)}, an earlier head.", palette.warning)], width)
    lines += prose(run.summary, width, palette)
    for number, title in enumerate(run.chapters, 1):
        lines += hanging([(f"{number}. ", muted)], [title], width)
    return lines


def _standing(run: Run, palette: Palette) -> list[Part]:
    if run.is_running:
        return [("◌ running: ", palette.accent + BOLD), run.stage]
    if run.state is RunState.FAILED:
        return [("✗ failed: ", palette.danger + BOLD), run.fault]
    if run.verdict is None:
        return ["Nothing to review."]
    confidence = f" · {run.confidence} confidence", palette.muted
    return ["Recommends ", verdict_part(run.verdict, palette), confidence]
