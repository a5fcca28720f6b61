-- The projects and sessions whose shared memories a key for one user may read. Older keys have none.
ALTER TABLE api_keys
    ADD projects text[] NOT NULL DEFAULT '{}',
    ADD sessions text[] NOT NULL DEFAULT '{}';
