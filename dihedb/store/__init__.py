"""The database file: opening, locking, migrations, frames in and out."""
