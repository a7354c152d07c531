"""The report: its analyses, its findings in sentences, and its page."""

# The sections, in their order.
TITLES = {
    "findings": "Findings",
    "overview": "Columns and missing values",
    "ranking": "Ranking",
    "cards": "Each column",
    "crosstabs": "Cross tables",
    "subsets": "Sets of columns",
    "interactions": "Interactions",
    "validation": "Validation",
    "associations": "Associations",
    "dendrogram": "Dendrogram",
    "lifts": "Lifts",
    "segments": "Segments",
    "effects": "Model effects",
}
WITHOUT_TARGET = ("findings", "overview", "associations", "dendrogram", "lifts", "segments")
