"""A SQLite or PostgreSQL database as a source of facts and records. Rows are looked up when a proof needs them.

- `database.py`: `Database`, which is a URL with the host's choice of tables, columns and rows.
- `snapshot.py`: the one read-only view that a question has of every database.
- `connections.py`, `dialects.py`: SQLAlchemy, the drivers, and the SQL that differs between the two systems.
- `schema.py`: from the catalogue to a `Document` that holds no rows.
- `columns.py`, `sketches.py`: from cells to values, and from values to conditions that find them and their lookalikes.
- `table.py`, `selection.py`, `relations.py`, `names.py`: records, totals, flat facts and names.
- `sharing.py`: columns that two tables share.
- `indexes.py`: the indexes that a KB's rules need.
- `repair_table.py`: repairs that all replicas share.

Only the first two are imported until a KB names a database.
"""

from whyso.kb.sql.database import Database

__all__ = ["Database"]
