"""The errors of Polars' CSV reader, reworded to name the option of `read` that helps."""

from binsift.errors import DataError, read_option

_QUOTE_ERRORS = ("CSV malformed", "not properly escaped", "as dtype `str`")


def not_utf8(subject: str) -> DataError:
    """Return the error for text in another encoding."""
    remedy = read_option("encoding", "cp1252", "utf-16", "cp932")
    return DataError(f"{subject} is not UTF-8 text; name its encoding with {remedy}")


def unreadable(subject: str, cause: str) -> DataError:
    """Return the error for a reader's `cause`, with advice if it is a usual fault of text."""
    if "invalid utf" in cause.lower():
        return not_utf8(subject)
    if "more fields" in cause:
        cause = (
            "a row has more cells than the header. Quote the values that hold the separator, "
            f"or say how the file was saved with {read_option('separator', ';')} or "
            + read_option("skip_rows", 1)
        )
    elif any(text in cause for text in _QUOTE_ERRORS):
        remedy = read_option("loose_quotes", True)
        cause = f"a quote stands inside a value; allow that with {remedy}"
    return DataError(f"cannot read {subject}: {cause}")
