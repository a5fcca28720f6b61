"""Which errors mean that PostgreSQL is away for now."""

import asyncpg

# What asyncpg raises while the server is away, restarting, contended or turning us away, as when a password is rotated.
# The same statement may succeed later. Other errors of the system, such as a full disk of our own, are no outage.
OUTAGES = (
    ConnectionError,
    TimeoutError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.TargetServerAttributeNotMatched,
    # A newer release has just migrated the tables. asyncpg prepares the statement afresh on the next try.
    asyncpg.InvalidCachedStatementError,
    asyncpg.OutdatedSchemaCacheError,
)

# asyncpg reports a connection that broke in mid-use with these very classes. Their subclasses are faults of ours.
_BROKEN = (asyncpg.InterfaceError, asyncpg.InternalClientError)


def is_outage(error: BaseException) -> bool:
    return isinstance(error, OUTAGES) or type(error) in _BROKEN
