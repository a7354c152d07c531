"""The notes of a result: what it says of its table as a whole, in sentences."""

from binsift.errors import abridged
from binsift.targets.target import Target

# A class with fewer rows is more likely a mistake than something to explain.
_MIN_CLASS_ROWS = 5
_MAX_NAMED_CLASSES = 5
# At most about one in this many unrelated columns is informative.
_COLUMNS_PER_FLUKE = 200


def chance_notes(n_columns: int) -> list[str]:
    """Return a note on how many of `n_columns` would be informative by chance, if any would."""
    if n_columns < _COLUMNS_PER_FLUKE:
        return []
    return [
        f"Among {n_columns:,} columns, up to about {round(n_columns / _COLUMNS_PER_FLUKE):,} "
        "would be informative by chance alone, most with a score above -12."
    ]


def target_notes(target: Target) -> list[str]:
    """Return a note each on any inferred clusters, heavy tail and tiny classes of `target`."""
    notes, name = [], repr(target.name)
    if (clusters := target.clusters) and clusters.inferred and clusters.design_effect:
        cause = f"Rows with the same {clusters.name!r} share {name} beyond chance"
        if clusters.inferred.key is None:
            cause = "Rows repeat far more than their values account for"
        notes.append(
            f"{cause}, so the evidence counts per unit: {clusters.count:,} of them. If the rows "
            "are independent, pass unit=False (--no-unit)."
        )
    if clip := target.clip:
        notes.append(
            f"{name} has a heavy tail or a wild value, so the score also tries it clipped to "
            f"between {clip[0]:,.6g} and {clip[1]:,.6g}. Means and delta_aic are of the values as "
            "they are."
        )
    sizes = zip(target.labels, target.class_rows, strict=False)
    if tiny := [f"{label!r} ({rows})" for label, rows in sizes if rows < _MIN_CLASS_ROWS]:
        classes = "a class" if len(tiny) == 1 else "classes"
        notes.append(
            f"{name} has {classes} of under {_MIN_CLASS_ROWS} rows, perhaps by mistake: "
            f"{abridged(tiny[:_MAX_NAMED_CLASSES], len(tiny))}."
        )
    return notes
