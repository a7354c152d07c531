"""The charts of a ranking of columns, of rankings by group, and of one column's summary."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from binsift import wording
from binsift.binning.chart import mean_axis, of_bins, require_drawable
from binsift.errors import OptionError
from binsift.input.forms import check_choice, check_integer
from binsift.ndarrays import Floats, largest_positions
from binsift.plots import builders
from binsift.plots.builders import EVIDENCE, explained_texts
from binsift.plots.chart import BLUE, GREY, ORANGE, Axis, Chart
from binsift.targets.target import Target

if TYPE_CHECKING:
    from binsift.analyses.screening.grouped import GroupedScreening
    from binsift.analyses.screening.result import Screening
    from binsift.analyses.screening.summary import Summary


_KINDS = {"informative": BLUE, "likely leak": ORANGE, "not informative": GREY}


def _kind(is_leak: bool, is_informative: bool) -> str:
    if is_leak:
        return "likely leak"
    return "informative" if is_informative else "not informative"


def of_screening(result: Screening, target: Target, leaks: Container[str], top: int) -> Chart:
    check_integer("top", top, 1)
    table, title = result.ranking.head(top), f"What explains {wording.shorten(result.target, 60)}"
    if result.given:
        title += f", given {wording.shorten(result.given, 40)}"
    if table.is_empty():
        return builders.empty_chart(title, "No column could be analysed")
    verdicts = list(zip(table["informative"], table["feature"], strict=True))
    kinds = [_kind(name in leaks, is_real) for is_real, name in verdicts]
    subtitle = wording.sentence(
        f"labels give the share of its {target.kind.variation_word} that a column explains",
        wording.truncation_note(table.height, len(result), "columns"),
    )
    values = (-table["score"].to_numpy()).clip(0) * table["informative"].to_numpy()
    names = table["feature"].to_list()
    return builders.ranking_chart(
        (title, subtitle), names, values, EVIDENCE, explained_texts(table), kinds, _KINDS
    )


def of_groups(result: GroupedScreening, by: Sequence[str], top: int) -> Chart:
    check_integer("top", top, 1)
    keys = sorted(result, key=lambda key: -result[key].n_effective)[:top]
    keys = [key for key in result if key in keys]
    totals: dict[str, float] = {}
    for summary in (result[key][name] for key in keys for name in result[key]):
        if summary.informative:
            totals[summary.feature] = totals.get(summary.feature, 0) + summary.score
    names, title = (
        sorted(totals, key=totals.__getitem__)[:top],
        f"What explains {wording.shorten(result.target, 60)} in each group",
    )
    if not names:
        return builders.empty_chart(title, "No column is informative in any group")
    found = [[result[key][name] if name in result[key] else None for key in keys] for name in names]
    values = np.array(
        [[s.explained if s and s.informative else np.nan for s in row] for row in found]
    )
    subtitle = wording.sentence(
        "grey where a column is not informative",
        wording.truncation_note(len(names), len(totals), "columns"),
        wording.truncation_note(len(keys), len(result), "groups", "largest"),
    )
    groups = [
        "(missing)" if key is None else wording.shorten([*key] if isinstance(key, tuple) else key)
        for key in keys
    ]
    across = Axis.across(groups, ", ".join(by))
    scale = Axis("explained", "percent", (0, float(np.nanmax(values, initial=0))))
    return builders.heat_map(
        (title, subtitle), Axis.down(names), across, values, scale, wording.percent
    )


# A Pearson residual beyond this is marked.
_UNUSUAL = 2

_MOST_CLASSES = 12


def of_summary(summary: Summary, target: Target, intervals: Floats, kind: str) -> Chart:
    """Return the chart of one column. `intervals` are as in `of_bins`."""
    check_choice("kind", kind, ("rate", "woe", "residuals"))
    require_drawable(summary.bins)
    if kind == "residuals":
        if not target.kind.has_classes:
            raise OptionError("kind='residuals' needs classes; make some with target_bins=")
        return _residuals(summary, target.labels)
    chart = of_bins(summary.bins, kind, intervals, mean_axis(target))
    limits = "lines show 95% intervals" if kind == "rate" else ""
    subtitle = wording.sentence(strength(summary), limits, chart.subtitle.lower())
    return replace(chart, title=summary_title(summary), subtitle=subtitle)


def summary_title(summary: Summary) -> str:
    return f"{wording.shorten(summary.target, 60)} by {wording.shorten(summary.feature, 60)}"


def strength(summary: Summary) -> str:
    if not summary.informative:
        return f"not informative (score {summary.score:,.1f})"
    return f"explains {wording.percent(summary.explained)} (score {summary.score:,.0f})"


def _residuals(summary: Any, labels: Sequence[str]) -> Chart:
    values = summary.pearson_residuals[:, 1:].to_numpy().T
    kept = largest_positions(summary.counts[:, 1:].to_numpy().sum(1), _MOST_CLASSES)
    subtitle = wording.sentence(
        f"* beyond ±{_UNUSUAL}: more (red) or fewer (blue) rows than independence would give",
        wording.truncation_note(len(kept), len(labels), "classes", "commonest"),
    )
    reach = max(2 * _UNUSUAL, float(np.nanmax(np.abs(values), initial=0)))
    return builders.heat_map(
        (summary_title(summary), subtitle),
        Axis.down(summary.bins.labels, summary.feature),
        Axis.across([labels[n] for n in kept], summary.target),
        values[:, kept],
        Axis("Pearson residual", limits=(-reach, reach)),
        lambda value: f"{value:+.1f}{'*' * bool(abs(value) > _UNUSUAL)}",
        middle=0,
        is_bold=np.abs(values[:, kept]) > _UNUSUAL,
    )
