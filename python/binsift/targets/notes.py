"""What a result says of its table as a whole, in sentences."""

from binsift.targets.target import Target

# A class with fewer rows is more likely a mistake than something to explain.
_FEW_ROWS = 5
_NAMED_CLASSES = 5
# At most about one unrelated column in so many is informative.
_ONE_IN = 200


def chance_notes(columns: int) -> list[str]:
    """How many of so many scored `columns` chance would pass, if it would pass any."""
    if columns < _ONE_IN:
        return []
    return [
        f"Among {columns:,} columns, up to about {round(columns / _ONE_IN):,} would be informative "
        "by chance alone, most with a score above -12."
    ]


def target_notes(target: Target) -> list[str]:
    """Any inferred unit, heavy tail and tiny classes."""
    notes, name = [], repr(target.name)
    if (units := target.clusters) and units.inferred and units.design_effect:
        cause = f"Rows with the same {units.name!r} share {name} beyond chance"
        if units.inferred.key is None:
            cause = "Rows repeat far more than their values account for"
        notes.append(
            f"{cause}, so the evidence counts per unit: {units.count:,} of them. If the rows are "
            "independent, pass unit=False (--no-unit)."
        )
    if clip := target.clip:
        notes.append(
            f"{name} has a heavy tail or a wild value, so the score also tries it clipped to "
            f"between {clip[0]:,.6g} and {clip[1]:,.6g}. Means and delta_aic are of the values as "
            "they are."
        )
    sizes = zip(target.labels, target.class_rows, strict=False)
    if tiny := [f"{label!r} ({rows})" for label, rows in sizes if rows < _FEW_ROWS]:
        more = len(tiny) - _NAMED_CLASSES
        listed = ", ".join(tiny[:_NAMED_CLASSES]) + f" and {more:,} more" * (more > 0)
        which = "a class" if len(tiny) == 1 else "classes"
        notes.append(f"{name} has {which} of under {_FEW_ROWS} rows, perhaps by mistake: {listed}.")
    return notes
