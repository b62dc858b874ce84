"""Shows in a terminal how a file is read."""

from hydro_tasks.records.proposal import Books, Column, Proposal, ProposedTable

_COLUMNS_SHOWN = 24


def _role(column: Column) -> str:
    role = column.role.replace("_", " ")
    if column.of:
        return f"{role} of {column.of}"
    return f"{role} in {column.unit}" if column.unit else role


def _in_full(column: Column) -> str:
    evidence = "" if column.role.startswith("unknown") else f" (by {column.found_by})"
    examples = " | ".join(column.examples)
    return f"    {column.cell:<5} {column.header[:50]} = {_role(column)}{evidence}: {examples}"


def _in_brief(table: ProposedTable) -> list[str]:
    """The reader's notes name the unknown columns."""
    known = [column for column in table.columns if not column.role.startswith("unknown")]
    shown = [f"{column.header} = {_role(column)}" for column in known[:_COLUMNS_SHOWN]]
    more = f"; and {len(known) - len(shown)} more (--all)" if len(known) > len(shown) else ""
    return [f"    {'; '.join(shown)}{more}"] if shown else []


def _books_line(books: Books) -> str:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in books.left_out.items())
    return (
        f"  Of {books.filled:,} filled cells, {books.used:,} are used, {books.unknown:,} unknown "
        f"and {sum(books.left_out.values()):,} left out" + (f" ({reasons})." if reasons else ".")
    )


def proposal_lines(proposal: Proposal, in_full: bool) -> list[str]:
    lines = []
    for table in proposal.tables if in_full else proposal.tables[:5]:
        lines.append(f"  {table.place.sheet or table.place.file}: {table.layout}")
        lines += map(_in_full, table.columns) if in_full else _in_brief(table)
    return lines if proposal.questions else [*lines, _books_line(proposal.books)]
