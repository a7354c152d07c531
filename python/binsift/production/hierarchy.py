"""Rolls rare levels up into their parents."""

from collections.abc import Mapping, Sequence
from typing import Any

from binsift.binning.fitted import FittedColumn
from binsift.errors import OptionError
from binsift.input import casting, dtypes, forms, labels
from binsift.input.forms import Group, Groups

# The parent of each child.
type Parents = Mapping[Any, Any]


def parse(hierarchy: object) -> dict[str, list[Parents]]:
    """Each column's mappings, finest first. A single one may stand alone."""
    trees: dict[str, list[Parents]] = {}
    refusal = OptionError(
        "hierarchy must map each column to a list of child-to-parent dicts, the finest first"
    )
    if not isinstance(hierarchy, Mapping | None):
        raise refusal
    for name, steps in (hierarchy or {}).items():
        tree = [steps] if isinstance(steps, Mapping) or not forms.is_list(steps) else list(steps)
        if not all(
            isinstance(s, Mapping) and not any(map(forms.is_list, s.values())) for s in tree
        ):
            raise refusal
        trees[str(name)] = tree
    return trees


def rolled_up(
    counted: FittedColumn, tree: Sequence[Parents], min_rows: int
) -> tuple[Groups, list[Any]]:
    """The groups of levels that reach `min_rows`, given each level's count, and the levels left."""
    mapping, dtype = counted.mapping, counted.mapping.dtype
    own = zip(mapping.groups or (), counted.fit.rows, strict=False)
    rows = {group[0]: count for group, count in own if group}
    special = {code for codes in mapping.special for code in codes}

    def level(value: Any) -> Any:
        return casting.physical_level(forms.plain_values([value])[0], dtype, loosely=True)

    def text(value: Any) -> str:
        physical = level(value)
        return str(value) if physical is None else labels.texts([physical], dtype)[0]

    # A child that has no rows yet is as rare as any.
    leaves = [leaf for step in tree[:1] for leaf in map(level, step) if leaf is not None]
    levels = [each for each in dict.fromkeys([*rows, *leaves]) if each not in special]
    waiting = {name: [each] for name, each in zip(labels.texts(levels, dtype), levels, strict=True)}
    settled = []
    for step in [*tree, None]:
        parents = {text(k): text(v) for k, v in (step or {}).items() if v is not None}
        parents = {child: parent for child, parent in parents.items() if child != parent}
        moved: dict[str, list[Any]] = {}
        for name, members in waiting.items():
            is_rare = sum(rows.get(member, 0) for member in members) < max(1, min_rows)
            # A level that has no parent at this step may itself be a parent at a later one.
            if not is_rare and (step is None or name in parents):
                settled.append(Group(name, dtypes.python_values(members, dtype)))
            elif min_rows or name not in parents:
                moved.setdefault(parents.get(name, name), []).extend(members)
        waiting = moved
    return Groups(settled), [member for members in waiting.values() for member in members]
