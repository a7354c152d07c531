"""Rolls rare levels up into their parents."""

from collections.abc import Mapping, Sequence
from typing import Any

from binsift.binning.fitted import FittedColumn
from binsift.errors import OptionError
from binsift.input import casting, dtypes, forms, labels
from binsift.input.forms import Group, Groups

# One step of a hierarchy: the parent of each child.
type Parents = Mapping[Any, Any]


def parse(hierarchy: object) -> dict[str, list[Parents]]:
    """Check `hierarchy=`, and return each column's steps, the finest first. One may stand alone."""
    trees: dict[str, list[Parents]] = {}
    refusal = OptionError(
        "hierarchy must map each column to a list of child-to-parent dicts, the finest first"
    )
    if not isinstance(hierarchy, Mapping | None):
        raise refusal
    for name, steps in (hierarchy or {}).items():
        tree = [steps] if isinstance(steps, Mapping) or not forms.is_list(steps) else list(steps)
        for step in tree:
            if not isinstance(step, Mapping) or any(map(forms.is_list, step.values())):
                raise refusal
        trees[str(name)] = tree
    return trees


def roll_up(
    column: FittedColumn, tree: Sequence[Parents], min_rows: int
) -> tuple[Groups, list[Any]]:
    """Return the groups of levels that reach `min_rows`, and the levels that stay rare.

    `column` has a bin for each level, and `tree` has the steps from the levels upwards.
    """
    mapping, dtype = column.mapping, column.mapping.dtype
    bins = zip(mapping.groups or (), column.fit.rows, strict=False)
    rows_of = {group[0]: count for group, count in bins if group}
    special = {code for codes in mapping.special for code in codes}

    def as_level(value: Any) -> Any:
        return casting.physical_level(forms.plain_values([value])[0], dtype, loosely=True)

    def as_text(value: Any) -> str:
        level = as_level(value)
        return str(value) if level is None else labels.texts([level], dtype)[0]

    # A child that has no rows yet is as rare as any.
    leaves = [leaf for step in tree[:1] for leaf in map(as_level, step) if leaf is not None]
    levels = [level for level in dict.fromkeys([*rows_of, *leaves]) if level not in special]
    # The groups that may still move up, each under its name.
    waiting = {name: [lv] for name, lv in zip(labels.texts(levels, dtype), levels, strict=True)}
    settled = []
    for step in [*tree, None]:
        parents = {as_text(k): as_text(v) for k, v in (step or {}).items() if v is not None}
        parents = {child: parent for child, parent in parents.items() if child != parent}
        moved: dict[str, list[Any]] = {}
        for name, members in waiting.items():
            is_rare = sum(rows_of.get(member, 0) for member in members) < max(1, min_rows)
            # A level that has no parent at this step may itself be a parent at a later one.
            if not is_rare and (step is None or name in parents):
                settled.append(Group(name, dtypes.python_values(members, dtype)))
            elif min_rows or name not in parents:
                moved.setdefault(parents.get(name, name), []).extend(members)
        waiting = moved
    return Groups(settled), [member for members in waiting.values() for member in members]
