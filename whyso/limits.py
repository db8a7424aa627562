"""Stated limits, well above real use. docs/language.md lists them."""

STATEMENT_CHARACTERS = 100_000
NESTING = 100
NUMBER_DIGITS = 1_000
CLAUSES_PER_STATEMENT = 10_000
CONDITIONS_PER_RULE = 200
VARIABLES_PER_STATEMENT = 200
ABSENCE_LEVELS = 25
BATCH_LINE_CHARACTERS = 10_000_000
# One JSON file, one table from Python, or one tool call's arguments.
DATA_NESTING = 100
DATA_VALUES = 20_000_000
# An Excel file, once unpacked.
WORKBOOK_BYTES = 250_000_000
# One lookup in a database. A total that the database computes fetches no rows.
DATABASE_ROWS = 250_000
BINDINGS_PER_ANSWER = 200_000
# What one search may hold (answers and goals), which bounds its memory. A large KB raises it.
SEARCH_ENTRIES = 1_000_000
SEARCH_ENTRIES_PER_FACT = 10

# These two end a case split with `unknown` and a note, since the question itself may be fine.
GROUND_CLAUSES = 50_000
WITNESS_DEPTH = 3
