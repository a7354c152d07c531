"""Says why a column's constraints leave it no bins, or just one."""

from collections.abc import Sequence

from binsift.errors import ConstraintError
from binsift.fold.plans import MIN_BIN_SIZE
from binsift.input.options import Options


def listed(constraints: Sequence[str], options: Options) -> str:
    """The core's names for constraints, as the user wrote them."""
    written = {
        "mergemissing": "missing='merge'",
        "validation": "holding on the validation rows",
        "bothclasses": "both classes in every bin (preset='scorecard')",
        "monotonic": f"monotonic={options.monotonic!r}",
        "minrategap": f"min_rate_gap={options.min_rate_gap}",
        "maxpvalue": f"max_pvalue={options.pvalue_limit}",
        "minbinsize": f"min_bin_size={options.min_bin_size or MIN_BIN_SIZE}",
        "minevents": f"min_events={options.min_events}",
        "maxbinsize": f"max_bin_size={options.max_bin_size}",
        "minbins": f"min_bins={options.min_bins}",
        "maxbins": f"max_bins={options.max_bins}",
    }
    *others, last = (written[constraint] for constraint in constraints)
    return f"{', '.join(others)} and {last}" if others else last


def refusal(name: str, options: Options, conflict: Sequence[str] | None) -> ConstraintError:
    """`conflict` has the core's names for the constraints; None if the search was too large."""
    if conflict is None:
        return ConstraintError(
            f"the exact search for column {name!r} would take over 512 MB; lower max_bins or "
            "max_candidates, or raise min_bin_size"
        )
    start = f"no bins of column {name!r} can meet {listed(conflict, options)}"
    if len(conflict) > 1:
        return ConstraintError(f"{start} together; relax one of them")
    cause = {
        "minevents": "its values have fewer events in all",
        "maxbinsize": "one value, or the stretch between two candidate cuts, has more rows",
        "minbins": "it has too few distinct values or candidate cuts",
    }[conflict[0]]
    return ConstraintError(f"{start}: {cause}")
