"""The report: its analyses, its findings in sentences, and its page."""

# The title of each section, in the order of the page.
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
# The sections that need no target.
WITHOUT_TARGET = ("findings", "overview", "associations", "dendrogram", "lifts", "segments")
