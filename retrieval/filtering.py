"""Turns a request's conditions into clauses, checked against the metadata that the documents have."""

from sqlalchemy import Connection

from docbeam.backends.catalog import attributes
from docbeam.schemas.attributes import READ_KEYS, YEAR
from docbeam.schemas.errors import UsageError
from docbeam.schemas.search import Filters
from docbeam.schemas.values import AMBIGUOUS, DATE, NUMBER, read_value
from docbeam.schemas.where import UNAMBIGUOUS_FORMS, Clause, Where, range_clause, starting_with

_KEYS_LISTED = 50
_TEXT = ("", AMBIGUOUS)  # the span of the empty order key


def year_clauses(filters: Filters) -> Where:
    bounds = {">=": filters.year_from, "<=": filters.year_to}
    return tuple(
        range_clause(YEAR, sign, read_value(year)) for sign, year in bounds.items() if year is not None
    )


def check(db: Connection, generation: int, where: Where, scope: Where) -> list[str]:
    """Refuse what cannot mean what was meant, and return a note on each value that a range leaves out.

    Only the scope's documents count, so a message tells nothing of the others.
    """
    for key in dict.fromkeys(clause.key for clause in where):
        require_key(db, generation, key, scope)
    ranges = (clause for clause in where if clause.is_range and clause.key != YEAR)
    return [note for clause in ranges if (note := _check_range(db, generation, clause, scope))]


def require_key(db: Connection, generation: int, key: str, scope: Where) -> None:
    if key in READ_KEYS or attributes.example(db, generation, key, scope) is not None:
        return
    known = [name for name, _ in attributes.key_counts(db, generation, scope, _KEYS_LISTED + 1)]
    listed = ", ".join(dict.fromkeys([*known[:_KEYS_LISTED], *READ_KEYS]))
    more = " and more" * (len(known) > _KEYS_LISTED)
    raise UsageError(f"No document has the key {key}. The keys are: {listed}{more}.")


def _check_range(db: Connection, generation: int, clause: Clause, scope: Where) -> str | None:
    def example(*spans: tuple[str, str]) -> str | None:
        return attributes.example(db, generation, clause.key, scope, spans)

    if value := example(starting_with(AMBIGUOUS)):
        raise UsageError(
            f"A document's {clause.key} is {value}, which can be read in more than one way, so a range "
            f"cannot place it. Correct the metadata. {UNAMBIGUOUS_FORMS}"
        )
    kinds = [low[0] for low, _ in clause.spans]
    if not (value := example(_TEXT, *(starting_with(kind) for kind in (NUMBER, DATE) if kind not in kinds))):
        return None
    wanted = " or ".join("number" if kind == NUMBER else "date" for kind in kinds)
    if not example(*map(starting_with, kinds)):
        raise UsageError(f"A range on {clause.key} needs a {wanted}, but its values are such as {value}.")
    return f"The range leaves out documents whose {clause.key} is no {wanted}, such as {value}."
