-- A second opinion on fencing. It knows a master by its application_name, and never looks at an epoch.

CREATE SCHEMA witness;
CREATE TABLE witness.holders (name text PRIMARY KEY, process text NOT NULL); -- who took each lease last
CREATE TABLE witness.trespasses (what text NOT NULL);

CREATE FUNCTION witness.note_holder() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO witness.holders VALUES (NEW.name, current_setting('application_name'))
    ON CONFLICT (name) DO UPDATE SET process = excluded.process;
    RETURN NULL;
END $$;

CREATE TRIGGER witness AFTER INSERT OR UPDATE OF epoch ON leases FOR EACH ROW EXECUTE FUNCTION witness.note_holder();

CREATE FUNCTION witness.check_writer() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    writer text := current_setting('application_name');
    lease text;
BEGIN
    IF writer LIKE 'dispatcher-%' THEN
        lease := 'dispatcher';
    ELSIF writer NOT LIKE 'jobmaster-%' THEN
        RETURN NULL;
    ELSIF TG_TABLE_NAME = 'jobs' THEN
        lease := 'job/' || NEW.id;
    ELSE
        lease := 'job/' || NEW.job_id;
    END IF;
    INSERT INTO witness.trespasses
    SELECT format('%s wrote to %s without the lease %s', writer, TG_TABLE_NAME, lease)
    WHERE NOT EXISTS (SELECT FROM witness.holders WHERE name = lease AND process = writer);
    RETURN NULL;
END $$;

DO $$
DECLARE
    watched text;
BEGIN
    FOR watched IN SELECT 'jobs' UNION SELECT table_name FROM information_schema.columns WHERE column_name = 'job_id' LOOP
        EXECUTE format('CREATE TRIGGER witness AFTER INSERT OR UPDATE ON %I FOR EACH ROW EXECUTE FUNCTION witness.check_writer()', watched);
    END LOOP;
END $$;
