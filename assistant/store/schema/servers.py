"""The servers that a person's history is fetched from."""

from sqlite_utils import Database, Migrations

person = Migrations("servers")


@person()
def m001_servers(db: Database) -> None:
    db.execute(
        """CREATE TABLE servers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        url TEXT NOT NULL,
        entity TEXT NOT NULL,                -- whose records
        login TEXT,                          -- empty for a token, NULL for no secret; the secret is not in this file
        since INTEGER NOT NULL,              -- nothing earlier is asked for
        reached TEXT NOT NULL DEFAULT '{}',  -- JSON: the time to go on from, for each stream
        looked_back INTEGER NOT NULL DEFAULT 0,
        checked INTEGER NOT NULL DEFAULT 0,
        refreshed INTEGER,
        error TEXT,
        wait_s INTEGER NOT NULL DEFAULT 0,   -- what that failure asks for
        UNIQUE (kind, url)
    )"""
    )


@person()
def m002_failures(db: Database) -> None:
    db.execute("ALTER TABLE servers ADD COLUMN failing_since INTEGER")
    db.execute("ALTER TABLE servers ADD COLUMN lapsed INTEGER")  # when it had been failing for a day
