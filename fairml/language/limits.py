"""The largest models that the checker takes. docs/checking.md lists the same numbers."""

MODEL_CHARACTERS = 100_000
# Each dataset counts the text of those that it extends.
INHERITED_CHARACTERS = 300_000
NESTING = 16
EXPRESSION_PARTS = 2_000
# Each division is a nested call in the script, and Python allows 200 levels.
DIVISIONS = 100
IMPORT_DEPTH = 16
IMPORTED_FILES = 64
EXTENDS_DEPTH = 32
CLAUSES = 500
PATTERNS = 50
STUDIES = 100
NAME_LENGTH = 64
SWEEP_VALUES = 2_000
VARIANTS = 2_000
REPEATS = 1_000
FOLDS = 100
DIAGNOSTICS = 100
