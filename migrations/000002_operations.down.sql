DROP TABLE operations;
DROP INDEX jobs_ended;
ALTER TABLE jobs DROP COLUMN origin, DROP COLUMN requirements, DROP COLUMN requirements_version;
