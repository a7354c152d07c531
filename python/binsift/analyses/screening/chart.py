"""The charts of a ranking of columns, of rankings by group, and of one column's summary."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from binsift import wording
from binsift.binning.chart import mean_axis, of_bins, require_drawable
from binsift.errors import OptionError
from binsift.input.forms import check_choice, check_integer
from binsift.ndarrays import Floats, largest_positions
from binsift.plots.builders import EVIDENCE, empty_chart, explained_texts, heat_map, ranking_chart
from binsift.plots.chart import BLUE, GREY, ORANGE, Axis, Chart
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift.analyses.screening.grouped import GroupedScreening
    from binsift.analyses.screening.result import Screening
    from binsift.analyses.screening.summary import Summary, TargetSummary


_COLOUR_BY_VERDICT = {"informative": BLUE, "likely leak": ORANGE, "not informative": GREY}
# A Pearson residual beyond this is marked.
_BIG_RESIDUAL = 2
# The most classes in a heat map of residuals.
_MAX_CLASSES = 12


def of_screening(result: Screening, target: Target, leaks: Container[str], top: int) -> Chart:
    """Return a bar for each of the `top` columns. Those named in `leaks` are marked."""
    check_integer("top", top, 1)
    table, title = result.ranking.head(top), f"What explains {wording.shorten(result.target, 60)}"
    if result.given:
        title += f", given {wording.shorten(result.given, 40)}"
    if table.is_empty():
        return empty_chart(title, "No column could be analysed")
    names = table["feature"].to_list()
    verdicts = [
        "likely leak" if name in leaks else "informative" if is_informative else "not informative"
        for name, is_informative in zip(names, table["informative"], strict=True)
    ]
    subtitle = wording.sentence(
        f"labels give the share of its {target.kind.variation_word} that a column explains",
        wording.truncation_note(table.height, len(result), "columns"),
    )
    values = (-table["score"].to_numpy()).clip(0) * table["informative"].to_numpy()
    titles, texts = (title, subtitle), explained_texts(table)
    return ranking_chart(titles, names, values, EVIDENCE, texts, verdicts, _COLOUR_BY_VERDICT)


def of_groups(result: GroupedScreening, by: Sequence[str], top: int) -> Chart:
    """Return a heat map of the `top` columns in the `top` largest groups of the columns `by`."""
    check_integer("top", top, 1)
    largest = sorted(result, key=lambda key: -result[key].n_effective)[:top]
    keys = [key for key in result if key in largest]
    # For each group, the summary of each column that is informative there.
    groups = [{name: result[key][name] for name in result[key].informative} for key in keys]
    total_scores: dict[str, float] = {}
    for name, summary in (item for group in groups for item in group.items()):
        total_scores[name] = total_scores.get(name, 0) + summary.score
    names = sorted(total_scores, key=total_scores.__getitem__)[:top]
    title = f"What explains {wording.shorten(result.target, 60)} in each group"
    if not names:
        return empty_chart(title, "No column is informative in any group")
    values = np.array([[g[n].explained if n in g else np.nan for g in groups] for n in names])
    subtitle = wording.sentence(
        "grey where a column is not informative",
        wording.truncation_note(len(names), len(total_scores), "columns"),
        wording.truncation_note(len(keys), len(result), "groups", "largest"),
    )
    labels = [
        "(missing)" if key is None else wording.shorten([*key] if isinstance(key, tuple) else key)
        for key in keys
    ]
    down, across = Axis.down(names), Axis.across(labels, ", ".join(by))
    scale = Axis("explained", "percent", (0, float(np.nanmax(values, initial=0))))
    return heat_map((title, subtitle), down, across, values, scale, wording.percent)


def of_summary(summary: Summary, target: Target, intervals: Floats, kind: str) -> Chart:
    """Return the chart of one column. `intervals` has both ends for each bin and rate or mean."""
    check_choice("kind", kind, ("rate", "woe", "residuals"))
    require_drawable(summary.bins)
    if kind == "residuals":
        if not target.kind.has_classes:
            raise OptionError("kind='residuals' needs classes; make some with target_bins=")
        return _residuals(cast("TargetSummary", summary), target.labels)
    chart = of_bins(summary.bins, kind, intervals, mean_axis(target))
    about_lines = "lines show 95% intervals" if kind == "rate" else ""
    subtitle = wording.sentence(strength_text(summary), about_lines, chart.subtitle.lower())
    return replace(chart, title=summary_title(summary), subtitle=subtitle)


def summary_title(summary: Summary) -> str:
    """Return the title of a chart of one column: "<target> by <column>"."""
    return f"{wording.shorten(summary.target, 60)} by {wording.shorten(summary.feature, 60)}"


def strength_text(summary: Summary) -> str:
    """Return how much a column explains, and its score, in words for a subtitle."""
    if not summary.informative:
        return f"not informative (score {summary.score:,.1f})"
    return f"explains {wording.percent(summary.explained)} (score {summary.score:,.0f})"


def _residuals(summary: TargetSummary, labels: Sequence[str]) -> Chart:
    """Return a heat map of the Pearson residuals, for the commonest of the classes `labels`."""
    values = summary.pearson_residuals[:, 1:].to_numpy().T
    shown = largest_positions(summary.counts[:, 1:].to_numpy().sum(1), _MAX_CLASSES)
    subtitle = wording.sentence(
        f"* beyond ±{_BIG_RESIDUAL}: more (red) or fewer (blue) rows than independence would give",
        wording.truncation_note(len(shown), len(labels), "classes", "commonest"),
    )
    limit = max(2 * _BIG_RESIDUAL, float(np.nanmax(np.abs(values), initial=0)))
    return heat_map(
        (summary_title(summary), subtitle),
        Axis.down(summary.bins.labels, summary.feature),
        Axis.across([labels[number] for number in shown], summary.target),
        values[:, shown],
        Axis("Pearson residual", limits=(-limit, limit)),
        lambda value: f"{value:+.1f}{'*' if abs(value) > _BIG_RESIDUAL else ''}",
        middle=0,
        is_bold=np.abs(values[:, shown]) > _BIG_RESIDUAL,
    )
