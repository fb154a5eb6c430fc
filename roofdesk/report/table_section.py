"""The report's kernel table. The first rows are in the page; the script makes the rest as they are needed."""

import numpy as np

from roofdesk.model.project import Project
from roofdesk.report.kernel_columns import COLUMNS, KernelRows, TableColumn
from roofdesk.report.markup import Html, data_block, joined, meter, table, tag

PAGE_ROWS = 100
_COLUMN = {column.key: column for column in COLUMNS}


def kernel_table(project: Project, rows: KernelRows) -> Html:
    columns = [c for c in COLUMNS if rows.has_values(c) and (c.key != "run" or len(project.runs) > 1)]
    texts = [rows.texts(column) for column in columns]
    every_row = np.arange(len(rows))
    full_names = [project.kernels[ref.id].name for ref in rows.refs(every_row)]
    full_names = [full if full != short else "" for full, short in zip(full_names, texts[0], strict=True)]
    shares = np.minimum(rows.values(_COLUMN["roof"]), 1).round(3)
    sorted_by = _COLUMN["seconds"] if _COLUMN["seconds"] in columns else None
    order = rows.ordered(every_row, sorted_by, descending=True) if sorted_by else every_row

    def cell(column: TableColumn, text: str, row: int) -> Html:
        bar = meter(shares[row]) if column.key == "roof" and shares[row] >= 0 else None
        title = full_names[row] or None if column.key == "kernel" else None
        return tag(f"td.{_classes(column)}", bar, text, title=title)

    def heading(column: TableColumn) -> Html:
        button = tag("button", column.title, type="button", title=column.tip or None)
        return tag(
            f"th.{_classes(column)}", button, scope="col", aria_sort="descending" if column is sorted_by else None
        )

    first_rows = (
        [cell(column, cells[row], row) for column, cells in zip(columns, texts, strict=True)]
        for row in order[:PAGE_ROWS].tolist()
    )
    data = {
        "pageRows": PAGE_ROWS,
        "order": order.tolist(),
        "fullNames": full_names,
        "shares": shares.tolist(),
        "columns": [
            {"key": column.key, "title": column.title, "texts": cells, "ranks": _ranks(rows, column)}
            for column, cells in zip(columns, texts, strict=True)
        ],
    }
    count = f"Showing {PAGE_ROWS} of {len(rows):,} rows." if len(rows) > PAGE_ROWS else ""
    return joined([
        tag("input.filter", type="search", placeholder="Filter by name, limit or tag", aria_label="Filter", hidden=""),
        table(map(heading, columns), first_rows),
        tag(
            "p.paging",
            tag("span.count", count, role="status"),
            tag("button.more", "Show more", type="button", hidden=""),
            tag("button.all", "Show all", type="button", hidden=""),
        ),
        data_block("rows", data),
    ])  # fmt: skip


def _classes(column: TableColumn) -> str:
    return f"{column.key}.number" if column.is_numeric else column.key


def _ranks(rows: KernelRows, column: TableColumn) -> list[int] | None:
    """Each row's place in a numeric column, which sorts exactly and is shorter than its value; -1 if unknown."""
    if not column.is_numeric:
        return None
    values = rows.values(column)
    return list(np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1]).tolist())
