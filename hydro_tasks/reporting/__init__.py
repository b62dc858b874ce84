"""One report model, and its figures, pages, workbook and mail."""
