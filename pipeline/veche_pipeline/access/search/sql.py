from pathlib import Path

from veche_pipeline.database.pool import statements

SQL = statements(Path(__file__).with_name("search.sql"))
