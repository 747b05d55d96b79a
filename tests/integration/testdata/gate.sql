-- Holds a live rescale at one step, by refusing the write that would take it further. The jobmaster
-- repeats that write until it lands. A sequence counts the refusals, since it outlives their rollback.
CREATE SCHEMA gate;
CREATE TABLE gate.closed (step text);
CREATE SEQUENCE gate.refusals;

CREATE FUNCTION gate.pass(reached text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM gate.closed WHERE step = reached) THEN
        PERFORM nextval('gate.refusals');
        RAISE EXCEPTION 'held at %', reached USING ERRCODE = 'serialization_failure';
    END IF;
END $$;

CREATE FUNCTION gate.checkpoint() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    move jsonb := (SELECT jsonb_path_query_first(schedule::jsonb, '$.**.move') FROM scheduler_states WHERE job_id = NEW.job_id);
BEGIN
    IF NEW.status = 'COMPLETED' AND NEW.id >= (move->>'cutFrom')::bigint THEN
        PERFORM gate.pass('resuming');
    ELSIF NEW.status = 'IN_PROGRESS' AND move ? 'splits' AND NOT move ? 'cutFrom' THEN
        PERFORM gate.pass('warming');
    END IF;
    RETURN NEW;
END $$;

CREATE FUNCTION gate.schedule() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF jsonb_path_exists(NEW.schedule::jsonb, '$.**.cutFrom') THEN
        PERFORM gate.pass('cutting');
    ELSIF jsonb_path_exists(OLD.schedule::jsonb, '$.**.cutFrom') THEN
        PERFORM gate.pass('promoting');
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER gate BEFORE INSERT OR UPDATE ON checkpoints FOR EACH ROW EXECUTE FUNCTION gate.checkpoint();
CREATE TRIGGER gate BEFORE UPDATE ON scheduler_states FOR EACH ROW EXECUTE FUNCTION gate.schedule();
