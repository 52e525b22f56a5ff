"""The database's schema, as the steps that build it. A released step never changes."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # `record` is the row. The other columns are derived from it, so that lists need no parsing.
        """CREATE TABLE rows (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            repo TEXT NOT NULL,
            number INTEGER,
            branch TEXT NOT NULL,
            scope TEXT NOT NULL,
            tab TEXT NOT NULL,
            urgency INTEGER NOT NULL,
            position REAL NOT NULL,
            labels TEXT NOT NULL,
            words TEXT NOT NULL,
            announce INTEGER NOT NULL DEFAULT 0,
            record TEXT NOT NULL
        )""",
        "CREATE UNIQUE INDEX rows_by_number ON rows (repo, number) WHERE number IS NOT NULL",
        "CREATE UNIQUE INDEX rows_by_branch ON rows (repo, branch) WHERE number IS NULL",
        "CREATE INDEX rows_in_order ON rows (tab, urgency, position, key, scope, labels)",
        "CREATE INDEX rows_to_announce ON rows (key) WHERE announce",
        """CREATE TABLE history (
            id INTEGER PRIMARY KEY,
            row INTEGER NOT NULL,
            at REAL NOT NULL,
            writer TEXT NOT NULL,
            cause TEXT NOT NULL,
            text TEXT NOT NULL
        )""",
        "CREATE INDEX history_by_row ON history (row, id)",
        """CREATE TABLE facts (
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (kind, name)
        )""",
    ),
)
VERSION = len(MIGRATIONS)
TABLES = frozenset({"rows", "history", "facts"})
