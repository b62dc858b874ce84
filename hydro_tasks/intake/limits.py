"""How large a file may be. The manual's page on input files repeats these figures."""

MAX_FILE_MB = 200
MAX_UNPACKED_MB = 400
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 30_000_000
MAX_WORKBOOK_CELLS = 8_000_000
MAX_CELL_CHARACTERS = 32_767
MAX_SHEETS = 200
MAX_SERIES = 5_000
WORKBOOK_MEMORY_MB = 1_500
WORKBOOK_TIME_S = 120

SPLIT_IT = "Split it into smaller files, or delete stray cells far from the table."
