"""PostgreSQL: connections, migrations, group commit and the embedded server."""
