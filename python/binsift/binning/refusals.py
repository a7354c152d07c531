"""Says why a column's constraints leave it no bins, or just one."""

from collections.abc import Sequence

from binsift import _core, wording
from binsift.errors import ConstraintError
from binsift.input.options import Options


def constraints_text(constraints: Sequence[str], options: Options) -> str:
    """Return the core's `constraints` as the user wrote them, in a list such as "a, b and c"."""
    if not constraints:
        return ""
    spellings = {
        "merge_missing": "missing='merge'",
        "validation": "holding on the validation rows",
        "both_classes": "both classes in every bin (preset='scorecard')",
        "monotonic": f"monotonic={options.monotonic!r}",
        "max_pvalue": f"max_pvalue={options.pvalue_limit}",
        "min_bin_size": f"min_bin_size={options.min_bin_size or _core.MIN_BIN_ROWS}",
    }
    written = [spellings.get(name) or f"{name}={getattr(options, name)}" for name in constraints]
    return wording.join_and(written, len(written))


def refusal(name: str, options: Options, conflict: Sequence[str] | None) -> ConstraintError:
    """Return the error for the constraints in `conflict`, or for None too large a search."""
    if conflict is None:
        return ConstraintError(
            f"the exact search for column {name!r} would take over 512 MB; lower max_bins or "
            "max_candidates, or raise min_bin_size"
        )
    start = f"no bins of column {name!r} can meet {constraints_text(conflict, options)}"
    if len(conflict) > 1:
        return ConstraintError(f"{start} together; relax one of them")
    cause = {
        "min_events": "its values have fewer events in all",
        "max_bin_size": "one value, or the stretch between two candidate cuts, has more rows",
        "min_bins": "it has too few distinct values or candidate cuts",
    }.get(conflict[0], "relax it")
    return ConstraintError(f"{start}: {cause}")
