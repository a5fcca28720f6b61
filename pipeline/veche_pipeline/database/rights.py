"""The rights of a role that may use Veche's tables but not change them."""

from veche_pipeline.database.pool import Pool
from veche_schemas.errors import CannotStart

# The default privileges cover what later migrations create, from the moment that they commit.
_GRANT = """
SELECT format($$
    GRANT USAGE ON SCHEMA %1$s TO %2$I;
    GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %1$s TO %2$I;
    GRANT USAGE ON ALL SEQUENCES IN SCHEMA %1$s TO %2$I;
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA %1$s TO %2$I;
    ALTER DEFAULT PRIVILEGES IN SCHEMA %1$s GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO %2$I;
    ALTER DEFAULT PRIVILEGES IN SCHEMA %1$s GRANT USAGE ON SEQUENCES TO %2$I;
    ALTER DEFAULT PRIVILEGES IN SCHEMA %1$s GRANT EXECUTE ON FUNCTIONS TO %2$I;
    REVOKE INSERT, UPDATE, DELETE ON migrations FROM %2$I;
$$, relnamespace::regnamespace::text, $1::text)
FROM pg_class WHERE oid = 'migrations'::regclass
"""
_ROLE = """
SELECT pg_has_role(relowner, 'USAGE') AS we_own,
       (SELECT oid = relowner FROM pg_roles WHERE rolname = $1) AS is_owner
FROM pg_class WHERE oid = 'migrations'::regclass
"""
_UNUSABLE = """
SELECT relname FROM pg_class
WHERE (relnamespace, relowner) = (SELECT relnamespace, relowner FROM pg_class WHERE oid = 'migrations'::regclass)
  AND relkind = 'r' AND relname <> 'migrations'
  AND EXISTS (SELECT FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS needed
              WHERE NOT has_table_privilege(pg_class.oid, needed))
ORDER BY relname
"""


async def grant_data_rights(pool: Pool, role: str) -> None:
    """Safe to repeat. Raises CannotStart if there is no such role, or if we do not own the tables."""
    [(we_own, is_owner)] = await pool.fetch(_ROLE, role)
    if is_owner is None:
        raise CannotStart(f"PostgreSQL has no role named {role}. Create it first.")
    if not we_own:
        raise CannotStart("Only the tables' owner can grant rights to them. Put that role in VECHE_POSTGRES.")
    if not is_owner:
        await pool.execute(await pool.fetchval(_GRANT, role))


async def unusable_tables(pool: Pool) -> list[str]:
    """Those that our own role may not both read and write."""
    return [row["relname"] for row in await pool.fetch(_UNUSABLE)]
