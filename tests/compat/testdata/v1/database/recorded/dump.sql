SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.checkpoints (
    job_id text NOT NULL,
    id bigint NOT NULL,
    status text NOT NULL,
    document json NOT NULL
);
CREATE TABLE public.jobs (
    id text NOT NULL,
    arrival bigint NOT NULL,
    run_token text NOT NULL,
    name text NOT NULL,
    graph bytea NOT NULL,
    checkpoint_dir text NOT NULL,
    submitted_at timestamp with time zone NOT NULL,
    cancel_requested boolean NOT NULL,
    result_status text,
    result_failure text,
    ended_at timestamp with time zone,
    clean boolean NOT NULL,
    retain_checkpoints_from bigint DEFAULT 0 NOT NULL,
    forget_checkpoints_below bigint DEFAULT 0 NOT NULL,
    checkpoints_discarded boolean DEFAULT false NOT NULL,
    origin json,
    requirements json,
    requirements_version bigint DEFAULT 0 NOT NULL,
    CONSTRAINT result_is_whole CHECK ((num_nulls(result_status, result_failure, ended_at) = ANY (ARRAY[0, 3])))
);
ALTER TABLE public.jobs ALTER COLUMN arrival ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.jobs_arrival_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.leases (
    name text NOT NULL,
    epoch bigint NOT NULL,
    holder text,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.operations (
    job_id text NOT NULL,
    trigger_id text NOT NULL,
    arrival bigint NOT NULL,
    request json NOT NULL,
    completion json
);
ALTER TABLE public.operations ALTER COLUMN arrival ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.operations_arrival_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.scheduler_states (
    job_id text NOT NULL,
    version bigint NOT NULL,
    state text NOT NULL,
    status text NOT NULL,
    schedule json NOT NULL,
    history json NOT NULL
);
CREATE TABLE public.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 1, 'COMPLETED', '{"format":1,"body":{"id":1,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:34.806979932Z","endedAt":"2026-12-30T01:49:34.835900946Z","parts":[{"index":{"file":"chk-1-fixture-a929d031","offset":108,"length":585,"crc":987664227},"files":["chk-1-fixture-a929d031"],"stateBytes":685,"writtenBytes":685,"keyedBytes":{"fastest":100}}],"completedSoFar":1}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 2, 'COMPLETED', '{"format":1,"body":{"id":2,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:35.361823019Z","endedAt":"2026-12-30T01:49:35.378361546Z","parts":[{"index":{"file":"chk-2-fixture-a929d031","offset":108,"length":759,"crc":3330817790},"files":["chk-1-fixture-a929d031","chk-2-fixture-a929d031"],"stateBytes":959,"writtenBytes":859,"keyedBytes":{"fastest":200}}],"completedSoFar":2}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 3, 'COMPLETED', '{"format":1,"body":{"id":3,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:35.417067806Z","endedAt":"2026-12-30T01:49:35.650343598Z","parts":[{"index":{"file":"chk-3-fixture-a929d031","offset":108,"length":933,"crc":3592749995},"files":["chk-1-fixture-a929d031","chk-2-fixture-a929d031","chk-3-fixture-a929d031"],"stateBytes":1233,"writtenBytes":1033,"keyedBytes":{"fastest":300}}],"completedSoFar":3}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 4, 'COMPLETED', '{"format":1,"body":{"id":4,"deployment":2,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:35.990465874Z","endedAt":"2026-12-30T01:49:36.058298332Z","parts":[{"index":{"file":"chk-4-fixture-a929d031","offset":108,"length":1107,"crc":2627108010},"files":["chk-1-fixture-a929d031","chk-2-fixture-a929d031","chk-3-fixture-a929d031","chk-4-fixture-a929d031"],"stateBytes":1507,"writtenBytes":1207,"keyedBytes":{"fastest":400}}],"completedSoFar":4}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('34909683561519d8c41a03f311db296a', 1, 'COMPLETED', '{"format":1,"body":{"id":1,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:38.208950192Z","endedAt":"2026-12-30T01:49:38.211848758Z","parts":[{"index":{"file":"chk-1-fixture-a929d031","offset":1928,"length":1070,"crc":1612684420},"files":["chk-1-fixture-a929d031"],"stateBytes":2990,"writtenBytes":2990,"keyedBytes":{"totals":1920}}],"completedSoFar":1}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('34909683561519d8c41a03f311db296a', 2, 'COMPLETED', '{"format":1,"body":{"id":2,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:39.209016022Z","endedAt":"2026-12-30T01:49:39.232941565Z","parts":[{"index":{"file":"chk-2-fixture-a929d031","offset":2786,"length":1344,"crc":3990782393},"files":["chk-1-fixture-a929d031","chk-2-fixture-a929d031"],"stateBytes":6042,"writtenBytes":4122,"keyedBytes":{"totals":4698}}],"completedSoFar":2}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('34909683561519d8c41a03f311db296a', 3, 'COMPLETED', '{"format":1,"body":{"id":3,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:40.218003631Z","endedAt":"2026-12-30T01:49:40.258031234Z","parts":[{"index":{"file":"chk-3-fixture-a929d031","offset":3647,"length":1080,"crc":279921352},"files":["chk-3-fixture-a929d031"],"stateBytes":4719,"writtenBytes":4719,"keyedBytes":{"totals":3639}}],"completedSoFar":3}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('34909683561519d8c41a03f311db296a', 4, 'COMPLETED', '{"format":1,"body":{"id":4,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:41.228569524Z","endedAt":"2026-12-30T01:49:41.240569786Z","parts":[{"index":{"file":"chk-4-fixture-a929d031","offset":2764,"length":1078,"crc":2821697774},"files":["chk-4-fixture-a929d031"],"stateBytes":3834,"writtenBytes":3834,"keyedBytes":{"totals":2756}}],"completedSoFar":4}}');
INSERT INTO public.checkpoints (job_id, id, status, document) VALUES ('34909683561519d8c41a03f311db296a', 5, 'COMPLETED', '{"format":1,"body":{"id":5,"deployment":1,"status":"COMPLETED","triggeredAt":"2026-12-30T01:49:42.228866095Z","endedAt":"2026-12-30T01:49:42.248026549Z","parts":[{"index":{"file":"chk-5-fixture-a929d031","offset":2480,"length":1079,"crc":3157952102},"files":["chk-5-fixture-a929d031"],"stateBytes":3551,"writtenBytes":3551,"keyedBytes":{"totals":2472}}],"completedSoFar":5}}');
INSERT INTO public.jobs (id, arrival, run_token, name, graph, checkpoint_dir, submitted_at, cancel_requested, result_status, result_failure, ended_at, clean, retain_checkpoints_from, forget_checkpoints_below, checkpoints_discarded, origin, requirements, requirements_version) OVERRIDING SYSTEM VALUE VALUES ('47247118399cd884b7c2a25485cbf931', 2, 'f954f814afad', 'failed', '\x7b22666f726d617456657273696f6e223a312c226e616d65223a226661696c6564222c227665727469636573223a5b7b226964223a226e756d62657273222c22736f75726365223a7b2267656e657261746f72223a7b2273657175656e6365223a7b22636f756e74223a392c2273706c697473223a317d7d7d7d2c7b226964223a22736861726573222c22696e70757473223a5b226e756d62657273225d2c227472616e73666f726d223a7b2273656c656374223a2236202f202833202d206929204153207368617265227d7d2c7b226964223a226f7574222c22696e70757473223a5b22736861726573225d2c2273696e6b223a7b2264697363617264223a7b7d7d7d5d2c22636f6e66696e656d656e74223a7b2266696c6573223a5b222f746d702f6e6561702d666978747572652d6461746162617365225d2c227374617465223a5b222f746d702f6e6561702d666978747572652d6461746162617365222c222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e74732f73617665706f696e7473222c222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e7473225d7d7d', '/tmp/neap-fixture-database/checkpoints/47247118399cd884b7c2a25485cbf931-f954f814afad', '2026-12-30 01:49:36.384779+00', false, 'FAILED', 'vertex "shares": row {"i":3}: cannot compute 6 / (3 - i) where 3 - i is 0: division by zero; guard it with CASE or NULLIF (to pass over such rows, set on-error to skip or route)', '2026-12-30 01:49:36.532028+00', true, 0, 0, false, NULL, NULL, 0);
INSERT INTO public.jobs (id, arrival, run_token, name, graph, checkpoint_dir, submitted_at, cancel_requested, result_status, result_failure, ended_at, clean, retain_checkpoints_from, forget_checkpoints_below, checkpoints_discarded, origin, requirements, requirements_version) OVERRIDING SYSTEM VALUE VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 1, '39767450552a', 'stopped', '\x7b22666f726d617456657273696f6e223a312c226e616d65223a2273746f70706564222c22636f6e666967223a7b22706172616c6c656c69736d2e64656661756c74223a2231222c227363686564756c65722d6d6f6465223a226164617074697665227d2c227665727469636573223a5b7b226964223a2263617273222c22736f75726365223a7b2267656e657261746f72223a7b2263617273223a7b22636f756e74223a327d7d2c2272617465223a32307d7d2c7b226964223a2266617374657374222c22696e70757473223a5b2263617273225d2c22616767726567617465223a7b226b65794279223a22636172222c2273656c656374223a226361722c204d4158287370656564292041532066617374657374227d7d2c7b226964223a226f7574222c22696e70757473223a5b2266617374657374225d2c2273696e6b223a7b2264697363617264223a7b7d7d7d5d2c22636f6e66696e656d656e74223a7b2266696c6573223a5b222f746d702f6e6561702d666978747572652d6461746162617365225d2c227374617465223a5b222f746d702f6e6561702d666978747572652d6461746162617365222c222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e74732f73617665706f696e7473222c222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e7473225d7d7d', '/tmp/neap-fixture-database/checkpoints/d25c712ecb489aa6ae841ca9a81f6818-39767450552a', '2026-12-30 01:49:32.406129+00', false, 'FINISHED', '', '2026-12-30 01:49:36.078785+00', true, 4, 0, true, NULL, '{"format":1,"body":{"version":1,"chains":{"cars":{"min":2,"max":2},"fastest":{"min":2,"max":2}}}}', 1);
INSERT INTO public.jobs (id, arrival, run_token, name, graph, checkpoint_dir, submitted_at, cancel_requested, result_status, result_failure, ended_at, clean, retain_checkpoints_from, forget_checkpoints_below, checkpoints_discarded, origin, requirements, requirements_version) OVERRIDING SYSTEM VALUE VALUES ('34909683561519d8c41a03f311db296a', 3, 'f06acdd449aa', 'running', '\x7b22666f726d617456657273696f6e223a312c226e616d65223a2272756e6e696e67222c22636f6e666967223a7b22657865637574696f6e2e636865636b706f696e74696e672e696e74657276616c223a223173227d2c227665727469636573223a5b7b226964223a2273616c6573222c22736f75726365223a7b2267656e657261746f72223a7b2273657175656e6365223a7b22636f756e74223a3430302c2273706c697473223a342c2273656c656374223a224d4f4428692c2033292041532073686f702c206920415320616d6f756e742c20544f5f54494d455354414d505f4c545a2869202a20313030302c203329204153207473227d7d2c226576656e7454696d65223a7b22636f6c756d6e223a227473227d2c2272617465223a35307d7d2c7b226964223a22706c61636564222c22696e70757473223a5b2273616c6573225d2c226c6f6f6b7570223a7b226172746966616374223a7b226e616d65223a222e2f73686f70732e637376222c22646967657374223a2266626437393166653635613933376663666139306665393330326330333366376532393730346332313536393830363361613365323235653338306133323935222c22666f6c646572223a222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e74732f617274696661637473227d2c22666f726d6174223a22637376222c22636f6c756d6e73223a2273686f7020424947494e542c20746f776e20535452494e47222c226b65794279223a2273686f70227d7d2c7b226964223a22746f74616c73222c22696e70757473223a5b22706c61636564225d2c2277696e646f77223a7b226b65794279223a22746f776e222c22686f70223a7b2273697a65223a3132303030303030303030302c22736c696465223a32303030303030303030307d2c2273656c656374223a22746f776e2c2077696e646f775f656e642c20434f554e54282a292041532073616c65732c2053554d28616d6f756e742920415320616d6f756e74227d7d2c7b226964223a226f7574222c22696e70757473223a5b22746f74616c73225d2c2273696e6b223a7b2266696c65223a7b2270617468223a222f746d702f6e6561702d666978747572652d64617461626173652f6f75747075742f746f74616c73222c22666f726d6174223a226a736f6e227d7d7d5d2c22636f6e66696e656d656e74223a7b2266696c6573223a5b222f746d702f6e6561702d666978747572652d6461746162617365225d2c227374617465223a5b222f746d702f6e6561702d666978747572652d6461746162617365222c222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e74732f73617665706f696e7473222c222f746d702f6e6561702d666978747572652d64617461626173652f636865636b706f696e7473225d7d7d', '/tmp/neap-fixture-database/checkpoints/34909683561519d8c41a03f311db296a-f06acdd449aa', '2026-12-30 01:49:37.129501+00', false, NULL, NULL, NULL, false, 5, 0, false, NULL, NULL, 0);
INSERT INTO public.leases (name, epoch, holder, expires_at) VALUES ('identity', 0, 'a09f0a259bd77544', 'infinity');
INSERT INTO public.leases (name, epoch, holder, expires_at) VALUES ('job/34909683561519d8c41a03f311db296a', 1798595377138, 'fixture-a4e30750', '1970-01-01 00:00:00+00');
INSERT INTO public.leases (name, epoch, holder, expires_at) VALUES ('dispatcher', 1798595371550, 'fixture-c2709d01', '1970-01-01 00:00:00+00');
INSERT INTO public.operations (job_id, trigger_id, arrival, request, completion) OVERRIDING SYSTEM VALUE VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 'f75acb12c65025ce2b37e3214dbd5ff5', 1, '{"format":1,"body":{"trigger":"f75acb12c65025ce2b37e3214dbd5ff5","kind":"stop","directory":"/tmp/neap-fixture-database/checkpoints/savepoints","within":["/tmp/neap-fixture-database","/tmp/neap-fixture-database/checkpoints","/tmp/neap-fixture-database/checkpoints/savepoints"]}}', '{"format":1,"body":{"trigger":"f75acb12c65025ce2b37e3214dbd5ff5","checkpoint":4,"savepoint":"/tmp/neap-fixture-database/checkpoints/savepoints/savepoint-d25c71-19f05af4e4f4"}}');
INSERT INTO public.scheduler_states (job_id, version, state, status, schedule, history) VALUES ('34909683561519d8c41a03f311db296a', 5, 'Executing', 'RUNNING', '{"format":1,"body":{"version":5,"state":"Executing","status":"RUNNING","timestamps":{"CREATED":"2026-12-30T01:49:37.146115573Z","RUNNING":"2026-12-30T01:49:37.160928049Z"},"slots":2,"layout":{"number":1,"chains":[{"chain":"sales","slots":[{"taskManager":"fixture-a929d031","index":0,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170},{"taskManager":"fixture-a929d031","index":1,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170}]},{"chain":"totals","slots":[{"taskManager":"fixture-a929d031","index":0,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170},{"taskManager":"fixture-a929d031","index":1,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170}],"keyGroups":[[[0,63]],[[64,127]]]}]},"splits":{"sales":{"sequence-0":0,"sequence-1":1,"sequence-2":0,"sequence-3":1}},"runningSince":"2026-12-30T01:49:37.197078826Z","lastNumber":1,"restarts":0,"rescales":0}}', '{"format":1,"body":{"rescales":[{"deployment":1,"cause":"INITIAL_SCHEDULE","status":"COMPLETED","startedAt":"2026-12-30T01:49:37.146115573Z","endedAt":"2026-12-30T01:49:37.197078826Z","after":{"out":2,"placed":2,"sales":2,"totals":2},"states":[{"state":"WaitingForResources","at":"2026-12-30T01:49:37.146115573Z"},{"state":"CreatingExecutionGraph","at":"2026-12-30T01:49:37.146459166Z"},{"state":"Executing","at":"2026-12-30T01:49:37.160928049Z"}]}]}}');
INSERT INTO public.scheduler_states (job_id, version, state, status, schedule, history) VALUES ('d25c712ecb489aa6ae841ca9a81f6818', 13, 'Finished', 'FINISHED', '{"format":1,"body":{"version":13,"state":"Finished","status":"FINISHED","timestamps":{"CREATED":"2026-12-30T01:49:32.600266577Z","FINISHED":"2026-12-30T01:49:36.07878582Z","RUNNING":"2026-12-30T01:49:32.71942187Z"},"slots":2,"layout":{"number":2,"chains":[{"chain":"cars","slots":[{"taskManager":"fixture-a929d031","index":0,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170},{"taskManager":"fixture-a929d031","index":1,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170}]},{"chain":"fastest","slots":[{"taskManager":"fixture-a929d031","index":0,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170},{"taskManager":"fixture-a929d031","index":1,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170}],"keyGroups":[[[0,63]],[[64,127]]]}]},"splits":{"cars":{"car-1":0,"car-2":1}},"runningSince":"2026-12-30T01:49:35.686603449Z","lastNumber":2,"restarts":0,"rescales":1,"done":{"trigger":"f75acb12c65025ce2b37e3214dbd5ff5","checkpoint":4,"savepoint":"/tmp/neap-fixture-database/checkpoints/savepoints/savepoint-d25c71-19f05af4e4f4","seen":{"epoch":1798595371550,"version":6}}}}', '{"format":1,"body":{"rescales":[{"deployment":1,"cause":"INITIAL_SCHEDULE","status":"COMPLETED","startedAt":"2026-12-30T01:49:32.600266577Z","endedAt":"2026-12-30T01:49:32.806241578Z","after":{"cars":1,"fastest":1,"out":1},"states":[{"state":"WaitingForResources","at":"2026-12-30T01:49:32.600266577Z"},{"state":"CreatingExecutionGraph","at":"2026-12-30T01:49:32.600735384Z"},{"state":"Executing","at":"2026-12-30T01:49:32.71942187Z"}]},{"deployment":2,"cause":"UPDATE_REQUIREMENT","status":"COMPLETED","startedAt":"2026-12-30T01:49:35.302894307Z","endedAt":"2026-12-30T01:49:35.686603449Z","live":true,"before":{"cars":1,"fastest":1,"out":1},"after":{"cars":2,"fastest":2,"out":2},"states":[{"state":"Rescaling","at":"2026-12-30T01:49:35.302894307Z"},{"state":"Executing","at":"2026-12-30T01:49:35.682927548Z"}],"restored":3,"bytesMoved":1518,"pause":658172}]}}');
INSERT INTO public.scheduler_states (job_id, version, state, status, schedule, history) VALUES ('47247118399cd884b7c2a25485cbf931', 7, 'Finished', 'FAILED', '{"format":1,"body":{"version":7,"state":"Finished","status":"FAILED","timestamps":{"CREATED":"2026-12-30T01:49:36.458794666Z","FAILED":"2026-12-30T01:49:36.532028864Z","FAILING":"2026-12-30T01:49:36.526234809Z","RUNNING":"2026-12-30T01:49:36.486971377Z"},"slots":2,"layout":{"number":1,"chains":[{"chain":"numbers","slots":[{"taskManager":"fixture-a929d031","index":0,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170},{"taskManager":"fixture-a929d031","index":1,"address":"127.0.0.1:37545","key":"DEsADvxauGE6JPQav6TiTjkOpHvdjoI4KMPUjH0nIlQ","stateBudget":8424512170}]}]},"splits":{"numbers":{"sequence-0":0}},"runningSince":"2026-12-30T01:49:36.525269342Z","lastNumber":1,"restarts":0,"rescales":0,"failure":"vertex \"shares\": row {\"i\":3}: cannot compute 6 / (3 - i) where 3 - i is 0: division by zero; guard it with CASE or NULLIF (to pass over such rows, set on-error to skip or route)"}}', '{"format":1,"body":{"rescales":[{"deployment":1,"cause":"INITIAL_SCHEDULE","status":"COMPLETED","startedAt":"2026-12-30T01:49:36.458794666Z","endedAt":"2026-12-30T01:49:36.525269342Z","after":{"numbers":2,"out":2,"shares":2},"states":[{"state":"WaitingForResources","at":"2026-12-30T01:49:36.458794666Z"},{"state":"CreatingExecutionGraph","at":"2026-12-30T01:49:36.459147135Z"},{"state":"Executing","at":"2026-12-30T01:49:36.486971377Z"}]}],"exceptions":[{"kind":"PermanentFailure","message":"row {\"i\":3}: cannot compute 6 / (3 - i) where 3 - i is 0: division by zero; guard it with CASE or NULLIF (to pass over such rows, set on-error to skip or route)","vertex":"shares","taskManager":"fixture-a929d031","at":"2026-12-30T01:49:36.526234809Z"}]}}');
INSERT INTO public.schema_migrations (version, dirty) VALUES (2, false);
SELECT pg_catalog.setval('public.jobs_arrival_seq', 3, true);
SELECT pg_catalog.setval('public.operations_arrival_seq', 1, true);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (job_id, id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (job_id, trigger_id);
ALTER TABLE ONLY public.scheduler_states
    ADD CONSTRAINT scheduler_states_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
CREATE INDEX jobs_ended ON public.jobs USING btree (ended_at) WHERE clean;
CREATE INDEX jobs_open ON public.jobs USING btree (submitted_at, arrival) WHERE (NOT clean);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.scheduler_states
    ADD CONSTRAINT scheduler_states_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
