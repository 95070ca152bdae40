SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA keepblox;


CREATE FUNCTION keepblox.admit(who bytea, place text) RETURNS bytea
    LANGUAGE plpgsql
    AS $$
DECLARE
	head keepblox.servers := keepblox.lock_server(who);
BEGIN
	IF head.id IS NULL THEN
		PERFORM FROM keepblox.fleet WHERE single FOR UPDATE;
	END IF;
	PERFORM keepblox.beats_are_in(place);
	IF head.id IS NULL THEN
		UPDATE keepblox.fleet SET beats = place WHERE single AND beats IS DISTINCT FROM place;
	END IF;
	RETURN who;
END $$;


CREATE FUNCTION keepblox.age(since timestamp with time zone) RETURNS bigint
    LANGUAGE sql
    AS $$
	SELECT (greatest(date_part('epoch', clock_timestamp() - since), 0) * 1e9)::bigint
$$;


CREATE FUNCTION keepblox.archive(s bytea, n bytea, at timestamp with time zone, last_of_its_hour boolean, replaced_by bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
	recent constant smallint := 0; play constant smallint := 1;
	operator constant smallint := 2; hourly constant smallint := 3;
	room constant integer[] := '[0:2]={12,32,100}';
	old keepblox.records; before keepblox.history_labels; label keepblox.history_labels;
	whole bytea; lock_start integer; tail_start integer; change smallint; surplus bigint;
BEGIN
	SELECT * INTO old FROM keepblox.records WHERE store = s AND name = n;
	whole := coalesce(old.value, '') || ''; -- joining fetches and expands it, once
	lock_start := keepblox.data_length(whole);
	tail_start := length(whole) - greatest(length(whole) - lock_start - 768, 0) / 256 * 256;
	INSERT INTO keepblox.history
	VALUES (at, old.version, old.written, s, n, old.cause, old.writer, old.user_ids, old.attributes,
		substr(whole, lock_start + 1, tail_start - lock_start))
	ON CONFLICT DO NOTHING;
	IF NOT FOUND THEN
		RETURN;
	END IF;
	label.data := keepblox.use_part(s, n, substr(whole, 1, lock_start));
	label.tail := keepblox.use_part(s, n, substr(whole, tail_start + 1));

	label.next := CASE WHEN replaced_by = 'edit' THEN recent
		WHEN replaced_by IN ('patch', 'drop', 'restore', 'import') THEN operator ELSE play END;
	SELECT * INTO before FROM keepblox.history_labels WHERE store = s AND name = n ORDER BY version DESC LIMIT 1;
	change := CASE WHEN before.next = play AND before.data = label.data THEN recent ELSE coalesce(before.next, play) END;
	IF before.shelf < change THEN
		UPDATE keepblox.history_labels SET shelf = change WHERE store = s AND name = n AND version = before.version;
	END IF;
	label.shelf := CASE WHEN last_of_its_hour THEN hourly WHEN label.next = operator THEN operator ELSE change END;
	INSERT INTO keepblox.history_labels VALUES (old.version, label.shelf, label.next, s, n, label.data, label.tail);

	IF before.version IS NULL OR before.shelf >= change AND label.shelf = hourly THEN
		RETURN; -- no shelf can have overflowed
	END IF;
	FOR surplus IN
		SELECT version FROM (
			SELECT version, shelf, row_number() OVER (PARTITION BY shelf ORDER BY version DESC) AS place
			FROM keepblox.history_labels WHERE store = s AND name = n AND shelf < 3
		) shelved WHERE place > room[shelf]
	LOOP
		DELETE FROM keepblox.history WHERE store = s AND name = n AND version = surplus;
	END LOOP;
END $$;


CREATE FUNCTION keepblox.barrier() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	PERFORM keepblox.durable();
	INSERT INTO keepblox.deleted VALUES (0);
END $$;


CREATE FUNCTION keepblox.beat(who bytea, new_seq numeric, whole boolean, on_stamp bigint, new_stamp bigint, new_interval bigint, own_lock bigint, ids bigint[], pages bytea[], OUT found_seq numeric, OUT found_stamp bigint, OUT has_left boolean, OUT locked boolean, OUT bodies bytea[]) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	head keepblox.servers := keepblox.lock_server(who);
	this bigint := pg_current_xact_id()::text;
BEGIN
	found_seq := coalesce(head.seq, 0);
	found_stamp := coalesce(head.stamp, 0);
	has_left := EXISTS (SELECT FROM keepblox.departed WHERE name = who);
	locked := keepblox.held(own_lock);
	IF has_left OR new_seq <= found_seq OR NOT whole AND on_stamp <> found_stamp THEN
		RETURN;
	END IF;
	IF head.id IS NULL THEN
		head.id := ('x' || left(encode(sha256(who), 'hex'), 16))::bit(64)::bigint;
		INSERT INTO keepblox.servers OVERRIDING SYSTEM VALUE VALUES (head.id, 0, now(), 0, 0, NULL, 0, who);
	ELSIF whole THEN
		DELETE FROM keepblox.snapshot_pages WHERE server = head.id;
	END IF;
	PERFORM keepblox.put_pages(head.id, ids, pages);
	UPDATE keepblox.servers SET seq = new_seq, stamp = new_stamp, beaten = clock_timestamp(), interval_ns = new_interval,
		lock_key = own_lock, locked_in = CASE WHEN locked THEN this END
	WHERE name = who;
	WITH taken AS (DELETE FROM keepblox.notices WHERE server = head.id RETURNING id, body)
	SELECT array_agg(body ORDER BY id) INTO bodies FROM taken;
END $$;


CREATE FUNCTION keepblox.beats_are_in(place text) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
	theirs text := (SELECT beats FROM keepblox.fleet WHERE single);
BEGIN
	IF theirs <> place THEN
		IF EXISTS (SELECT FROM keepblox.servers) THEN
			RAISE SQLSTATE 'KB001' USING MESSAGE = 'the fleet keeps its beats elsewhere', DETAIL = theirs;
		END IF;
	END IF;
	RETURN true;
END $$;


CREATE FUNCTION keepblox.data_length(value bytea) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
	mention constant bytea := '"SessionLoadCount":';
	low integer := 0; -- where the latest mention that has been found starts, counting from 1
	high integer := length(value);
	middle integer; offset_found integer;
BEGIN
	WHILE low < high LOOP
		-- The first try is near the end, where a record without mail has it.
		middle := CASE WHEN middle IS NULL THEN greatest(high - 1000, 1) ELSE low + 1 + (high - low - 1) / 2 END;
		offset_found := position(mention IN substr(value, middle, high - middle + length(mention)));
		IF offset_found = 0 THEN
			high := middle - 1;
		ELSE
			low := middle + offset_found - 1;
		END IF;
	END LOOP;
	RETURN CASE WHEN low = 0 THEN length(value) ELSE low - 1 END;
END $$;


CREATE FUNCTION keepblox.drop_label() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	sums bytea[]; its_sum bytea;
BEGIN
	DELETE FROM keepblox.history_labels WHERE store = OLD.store AND name = OLD.name AND version = OLD.version
	RETURNING array_remove(ARRAY[data, tail], NULL) INTO sums;
	FOREACH its_sum IN ARRAY coalesce(sums, '{}') LOOP
		-- Whatever the update has waited for, the delete sees the count that it left.
		UPDATE keepblox.history_parts SET uses = uses - 1 WHERE store = OLD.store AND name = OLD.name AND sum = its_sum;
		DELETE FROM keepblox.history_parts WHERE store = OLD.store AND name = OLD.name AND sum = its_sum AND uses = 0;
	END LOOP;
	RETURN NULL;
END $$;


CREATE FUNCTION keepblox.durable() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
		PERFORM set_config('synchronous_commit', 'on', true);
	END IF;
	IF current_setting('client_min_messages') = 'error' THEN
		PERFORM set_config('client_min_messages', 'warning', true);
	END IF;
END $$;


CREATE FUNCTION keepblox.get(stores bytea[], names bytea[]) RETURNS TABLE(item bigint, version bigint, age bigint, user_ids bytea, attributes bytea, value bytea)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	RETURN QUERY SELECT k.i - 1, r.version, keepblox.age(r.written), r.user_ids, r.attributes, r.value
	FROM unnest(stores, names) WITH ORDINALITY k(store, name, i),
		LATERAL (SELECT * FROM keepblox.records r WHERE r.store = k.store AND r.name = k.name LIMIT 1) r
	WHERE keepblox.writable();
END $$;


CREATE FUNCTION keepblox.held(lock_key bigint) RETURNS boolean
    LANGUAGE sql
    AS $$
	SELECT NOT pg_try_advisory_xact_lock_shared(lock_key)
$$;


CREATE FUNCTION keepblox.leave(who bytea) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
	PERFORM keepblox.lock_server(who);
	INSERT INTO keepblox.departed VALUES (now(), who) ON CONFLICT DO NOTHING;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE keepblox.servers (
    id bigint NOT NULL,
    stamp bigint NOT NULL,
    beaten timestamp with time zone NOT NULL,
    interval_ns bigint NOT NULL,
    lock_key bigint NOT NULL,
    locked_in bigint,
    seq numeric(20,0) NOT NULL,
    name bytea NOT NULL
)
WITH (fillfactor='20', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


CREATE FUNCTION keepblox.lock_server(who bytea) RETURNS keepblox.servers
    LANGUAGE plpgsql
    AS $$
DECLARE
	head keepblox.servers;
BEGIN
	PERFORM keepblox.durable(), pg_advisory_xact_lock(x'4B426C78'::int, hashtext(encode(who, 'hex')));
	SELECT * INTO head FROM keepblox.servers WHERE name = who FOR UPDATE;
	RETURN head;
END $$;


CREATE FUNCTION keepblox.look(names bytea[], ids bigint[], own_lock bigint) RETURNS TABLE(name bytea, seq numeric, stamp bigint, age bigint, interval_ns bigint, has_left boolean, lock_key bigint, locked_in bigint, held boolean, judge_held boolean, pages bytea[])
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	RETURN QUERY SELECT k.name, coalesce(s.seq, 0), coalesce(s.stamp, 0), keepblox.age(s.beaten), coalesce(s.interval_ns, 0),
		coalesce((SELECT true FROM keepblox.departed d WHERE d.name = k.name), false),
		coalesce(s.lock_key, 0),
		CASE WHEN s.locked_in IS NULL THEN 0 WHEN s.locked_in % (1::bigint << 32) = s.written_in THEN s.locked_in ELSE 1 END,
		coalesce(keepblox.held(s.lock_key), false), keepblox.held(own_lock),
		ARRAY(SELECT (SELECT p.data FROM keepblox.snapshot_pages p WHERE p.server = s.id AND p.page = wanted)
			FROM unnest(ids[3 * k.i - 2 : 3 * k.i]) wanted)
	FROM unnest(names) WITH ORDINALITY k(name, i)
		LEFT JOIN LATERAL (
			SELECT *, xmin::text::bigint AS written_in FROM keepblox.servers s WHERE s.name = k.name LIMIT 1
		) s ON true
	WHERE keepblox.writable() ORDER BY k.i;
END $$;


CREATE FUNCTION keepblox.notify(names bytea[], bodies bytea[], most integer) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	by_clock bigint := (date_part('epoch', clock_timestamp()) * 1e6)::bigint * 1024;
BEGIN
	PERFORM keepblox.durable();
	INSERT INTO keepblox.notices (server, id, body) OVERRIDING SYSTEM VALUE
	SELECT s.id, greatest(waiting.last, by_clock) + sent.place, sent.body
	FROM (SELECT name, array_agg(body ORDER BY i) AS list FROM unnest(names, bodies) WITH ORDINALITY k(name, body, i) GROUP BY name) k,
		LATERAL (SELECT id FROM keepblox.servers s WHERE s.name = k.name LIMIT 1) s,
		LATERAL (SELECT count(*), max(n.id) AS last FROM keepblox.notices n WHERE n.server = s.id) waiting,
		LATERAL unnest(k.list[: most - waiting.count]) WITH ORDINALITY sent(body, place);
EXCEPTION WHEN unique_violation THEN
	RAISE serialization_failure USING MESSAGE = 'another notice took this id'; -- so the caller tries again
END $$;


CREATE FUNCTION keepblox.publish(channels text[], payloads text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	PERFORM set_config('synchronous_commit', 'off', true);
	INSERT INTO keepblox.messages (channel, payload) SELECT * FROM unnest(channels, payloads);
	PERFORM pg_notify(channel, payload) FROM unnest(channels, payloads) m(channel, payload);
END $$;


CREATE FUNCTION keepblox.put_pages(owner bigint, ids bigint[], pages bytea[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	FOR i IN 1 .. coalesce(cardinality(ids), 0) LOOP
		IF length(pages[i]) > 0 THEN
			UPDATE keepblox.snapshot_pages SET data = pages[i] WHERE server = owner AND page = ids[i];
			IF NOT FOUND THEN
				INSERT INTO keepblox.snapshot_pages VALUES (owner, ids[i], pages[i]);
			END IF;
		ELSE
			DELETE FROM keepblox.snapshot_pages WHERE server = owner AND page = ids[i];
		END IF;
	END LOOP;
END $$;


CREATE FUNCTION keepblox.replace_page(who bytea, on_stamp bigint, new_stamp bigint, id bigint, page bytea) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
	head keepblox.servers := keepblox.lock_server(who);
BEGIN
	IF head.stamp IS DISTINCT FROM on_stamp THEN
		RETURN false;
	END IF;
	PERFORM keepblox.put_pages(head.id, ARRAY[id], ARRAY[page]);
	UPDATE keepblox.servers SET stamp = new_stamp WHERE name = who;
	RETURN true;
END $$;


CREATE FUNCTION keepblox.retire(who bytea, last_seq numeric) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
	head keepblox.servers := keepblox.lock_server(who);
BEGIN
	IF head.seq <= last_seq THEN
		DELETE FROM keepblox.snapshot_pages WHERE server = head.id;
		DELETE FROM keepblox.notices WHERE server = head.id;
		DELETE FROM keepblox.servers WHERE name = who;
	END IF;
END $$;


CREATE FUNCTION keepblox.save(stores bytea[], names bytea[], olds bigint[], keeps boolean[], deletes boolean[], causes bytea[], writers bytea[], ids bytea[], attrs bytea[], ends integer[], vals bytea) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	at timestamptz := clock_timestamp();
	this_hour timestamptz := date_trunc('hour', at, 'UTC');
	micros bigint := date_part('epoch', at) * 1e6;
	versions bigint[] := array_fill(0, ARRAY[cardinality(stores)]);
	s bytea; n bytea; val bytea; was bigint; fresh bigint; since timestamptz;
	highest_deleted bigint := 0;
	stored boolean := false;
BEGIN
	PERFORM keepblox.durable();
	FOR i IN 1 .. cardinality(stores) LOOP
		s := stores[i]; n := names[i]; was := olds[i];
		val := substr(vals, coalesce(ends[i - 1], 0) + 1, ends[i] - coalesce(ends[i - 1], 0));
		fresh := greatest(was + 1, micros);
		IF was = 0 AND NOT deletes[i] THEN
			fresh := greatest(fresh, highest_deleted + 1);
			INSERT INTO keepblox.records VALUES (fresh, at, s, n, causes[i], writers[i], ids[i], attrs[i], val)
			ON CONFLICT DO NOTHING;
			CONTINUE WHEN NOT FOUND;
			-- Only now, as the insert may have waited for a delete of this key.
			SELECT version INTO was FROM keepblox.deleted WHERE version >= fresh ORDER BY version DESC LIMIT 1;
			IF FOUND THEN
				fresh := was + 1;
				UPDATE keepblox.records SET version = fresh WHERE store = s AND name = n;
			END IF;
		ELSE
			FOUND := false;
			IF NOT (keeps[i] OR deletes[i]) THEN -- nearly every save ends here
				UPDATE keepblox.records SET version = fresh, written = at, cause = causes[i], writer = writers[i],
					user_ids = ids[i], attributes = attrs[i], value = val
				WHERE store = s AND name = n AND version = was AND written >= this_hour;
			END IF;
			IF NOT FOUND THEN
				SELECT written INTO since FROM keepblox.records WHERE store = s AND name = n AND version = was FOR UPDATE;
				CONTINUE WHEN NOT FOUND;
				IF keeps[i] OR since < this_hour THEN
					PERFORM keepblox.archive(s, n, at, since < this_hour, causes[i]);
				END IF;
				IF deletes[i] THEN
					DELETE FROM keepblox.records WHERE store = s AND name = n;
					highest_deleted := greatest(highest_deleted, was);
				ELSE
					UPDATE keepblox.records SET version = fresh, written = at, cause = causes[i], writer = writers[i],
						user_ids = ids[i], attributes = attrs[i], value = val
					WHERE store = s AND name = n;
				END IF;
			END IF;
		END IF;
		versions[i] := fresh;
		stored := true;
	END LOOP;
	IF highest_deleted > 0 THEN
		INSERT INTO keepblox.deleted VALUES (highest_deleted);
	ELSIF NOT stored THEN
		PERFORM keepblox.barrier();
	END IF;
	RETURN versions;
END $$;


CREATE FUNCTION keepblox.set_scores(boards bytea[], names bytea[], vals bigint[]) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
	PERFORM keepblox.durable();
	FOR i IN 1 .. cardinality(boards) LOOP
		IF vals[i] IS NULL THEN
			DELETE FROM keepblox.scores WHERE board = boards[i] AND name = names[i];
		ELSE
			INSERT INTO keepblox.scores VALUES (vals[i], boards[i], names[i])
			ON CONFLICT (board, name) DO UPDATE SET value = excluded.value;
		END IF;
	END LOOP;
END $$;


CREATE FUNCTION keepblox.use_part(s bytea, n bytea, part bytea) RETURNS bytea
    LANGUAGE plpgsql
    AS $$
DECLARE
	its_sum bytea;
BEGIN
	IF length(part) > 0 THEN
		its_sum := sha256(part);
		UPDATE keepblox.history_parts SET uses = uses + 1 WHERE store = s AND name = n AND sum = its_sum;
		IF NOT FOUND THEN
			INSERT INTO keepblox.history_parts VALUES (1, s, n, its_sum, part);
		END IF;
	END IF;
	RETURN its_sum;
END $$;


CREATE FUNCTION keepblox.writable() RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
	IF current_setting('transaction_read_only')::boolean THEN
		RAISE read_only_sql_transaction USING MESSAGE = 'the database is read-only';
	END IF;
	RETURN true;
END $$;


CREATE TABLE keepblox.deleted (
    version bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');

ALTER TABLE ONLY keepblox.deleted REPLICA IDENTITY FULL;


CREATE TABLE keepblox.departed (
    since timestamp with time zone NOT NULL,
    name bytea NOT NULL
);


CREATE TABLE keepblox.fleet (
    single boolean DEFAULT true NOT NULL,
    beats text,
    CONSTRAINT fleet_single_check CHECK (single)
);


CREATE TABLE keepblox.history (
    replaced timestamp with time zone NOT NULL,
    version bigint NOT NULL,
    written timestamp with time zone NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    cause bytea NOT NULL,
    writer bytea NOT NULL,
    user_ids bytea,
    attributes bytea,
    value bytea
)
WITH (autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.history ALTER COLUMN value SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history ALTER COLUMN value SET COMPRESSION lz4;


CREATE TABLE keepblox.history_labels (
    version bigint NOT NULL,
    shelf smallint NOT NULL,
    next smallint NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    data bytea,
    tail bytea
)
WITH (autovacuum_vacuum_scale_factor='0.05');


CREATE TABLE keepblox.history_parts (
    uses integer NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    sum bytea NOT NULL,
    bytes bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', toast.autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.history_parts ALTER COLUMN bytes SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_parts ALTER COLUMN bytes SET COMPRESSION lz4;


CREATE UNLOGGED TABLE keepblox.messages (
    sent_in xid8 DEFAULT pg_current_xact_id() NOT NULL,
    sent timestamp with time zone DEFAULT now() NOT NULL,
    channel text NOT NULL,
    payload text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


CREATE TABLE keepblox.migrations (
    version integer NOT NULL
);


CREATE TABLE keepblox.notices (
    server bigint NOT NULL,
    id bigint NOT NULL,
    body bytea
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


ALTER TABLE keepblox.notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keepblox.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE keepblox.records (
    version bigint NOT NULL,
    written timestamp with time zone NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    cause bytea NOT NULL,
    writer bytea NOT NULL,
    user_ids bytea,
    attributes bytea,
    value bytea
)
WITH (fillfactor='60', autovacuum_vacuum_scale_factor='0.05', toast.autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.records ALTER COLUMN value SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.records ALTER COLUMN value SET COMPRESSION lz4;


CREATE TABLE keepblox.scores (
    value bigint NOT NULL,
    board bytea NOT NULL,
    name bytea NOT NULL
);


ALTER TABLE keepblox.servers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keepblox.servers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE keepblox.snapshot_pages (
    server bigint NOT NULL,
    page bigint NOT NULL,
    data bytea NOT NULL
)
WITH (fillfactor='40', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='500', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false', toast.autovacuum_vacuum_scale_factor='0', toast.autovacuum_vacuum_threshold='500', toast.autovacuum_vacuum_cost_delay='0', toast.vacuum_truncate='false');
ALTER TABLE ONLY keepblox.snapshot_pages ALTER COLUMN data SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.snapshot_pages ALTER COLUMN data SET COMPRESSION lz4;


INSERT INTO keepblox.deleted VALUES (1);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);
INSERT INTO keepblox.deleted VALUES (0);


INSERT INTO keepblox.departed VALUES ('2027-01-04 17:30:16.295911+00', '\x706561636566756c2d61653966626430653364623565623631');


INSERT INTO keepblox.fleet VALUES (true, '');


INSERT INTO keepblox.history VALUES ('2027-01-04 17:30:15.994922+00', 1799083815989982, '2027-01-04 17:30:15.989982+00', '\x506c6179657273', '\x706c61696e', '\x72656c65617365', '\x706561636566756c2d61653966626430653364623565623631', '\x5b37375d', '\x7b22526567696f6e223a226575227d', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831352c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2237343838626436392d353639362d346137362d626664622d356366653030373939353230222c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d2c2255736572496473223a5b37375d2c22526f626c6f784d65746144617461223a7b22526567696f6e223a226575227d7d');
INSERT INTO keepblox.history VALUES ('2027-01-04 17:30:16.319191+00', 1799083816285467, '2027-01-04 17:30:16.285467+00', '\x506c6179657273', '\x656469746564', '\x65646974', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2239626532666662322d373536392d343462632d623938652d316335623265613335376236222c22736368656d6156657273696f6e223a312c22747261636b6564223a312c227265636569707473223a5b222363616c6c3a65646974225d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d2c5b5d2c5b5d2c7b22777269746573223a312c226d61726b73223a5b7b2274223a22393839613833643066333164222c226174223a313739393038333831367d5d7d5d7d');


INSERT INTO keepblox.history_labels VALUES (1799083815989982, 1, 1, '\x506c6179657273', '\x706c61696e', '\x5bf339cadc0da99971248e6d2de5544314ed819939a7e950944db46c2b2bfdcb', NULL);
INSERT INTO keepblox.history_labels VALUES (1799083816285467, 2, 2, '\x506c6179657273', '\x656469746564', '\xf4ba6a9b8b7f0cb334de903d8a6ca14ad6e49d34ab32865affe27f3e97c59386', NULL);


INSERT INTO keepblox.history_parts VALUES (1, '\x506c6179657273', '\x706c61696e', '\x5bf339cadc0da99971248e6d2de5544314ed819939a7e950944db46c2b2bfdcb', '\x7b2244617461223a7b22436f696e73223a32302c22426967223a31383434363734343037333730393535313631352c224974656d73223a5b226e756c5c753030303020f09f9880225d2c2249636f6e223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224150383d227d7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831352c');
INSERT INTO keepblox.history_parts VALUES (1, '\x506c6179657273', '\x656469746564', '\xf4ba6a9b8b7f0cb334de903d8a6ca14ad6e49d34ab32865affe27f3e97c59386', '\x7b2244617461223a7b22436f696e73223a352c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c');


INSERT INTO keepblox.messages VALUES ('1149', '2027-01-04 17:30:16.283363+00', 'keepblox_eb31443efe8cb42da419b3639864c075', 'e30=');
INSERT INTO keepblox.messages VALUES ('1152', '2027-01-04 17:30:16.287418+00', 'keepblox_eb31443efe8cb42da419b3639864c075', 'e30=');
INSERT INTO keepblox.messages VALUES ('1152', '2027-01-04 17:30:16.287418+00', 'keepblox_eb31443efe8cb42da419b3639864c075', 'e30=');
INSERT INTO keepblox.messages VALUES ('1154', '2027-01-04 17:30:16.289038+00', 'keepblox_fba12cbf4a1688baaa54083a26e803b8', 'e30=');
INSERT INTO keepblox.messages VALUES ('1161', '2027-01-04 17:30:16.291302+00', 'keepblox_fba12cbf4a1688baaa54083a26e803b8', 'e30=');


INSERT INTO keepblox.migrations VALUES (1);
INSERT INTO keepblox.migrations VALUES (2);
INSERT INTO keepblox.migrations VALUES (3);


INSERT INTO keepblox.records VALUES (1799083815929589, '2027-01-04 17:30:15.929589+00', '\x6b656570626c6f785f5f73746f726573', '\x506c6179657273', '\x636174616c6f67', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b696e64223a2270726f66696c6573222c227479706573223a5b7b2276657273696f6e223a312c22736368656d61223a227b5c2224736368656d615c223a5c2268747470733a2f2f6a736f6e2d736368656d612e6f72672f64726166742f323032302d31322f736368656d615c222c5c22247265665c223a5c22232f24646566732f506c617965725c222c5c2224646566735c223a7b5c22506c617965725c223a7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c22436f696e735c223a7b5c22247265665c223a5c22232f24646566732f696e7436345c227d2c5c224269675c223a7b5c22247265665c223a5c22232f24646566732f75696e7436345c227d2c5c224974656d735c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22747970655c223a5c2261727261795c222c5c226974656d735c223a7b5c22747970655c223a5c22737472696e675c227d7d5d7d2c5c2249636f6e5c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22247265665c223a5c22232f24646566732f6275666665725c227d5d7d7d2c5c2272657175697265645c223a5b5c22436f696e735c222c5c224269675c222c5c224974656d735c222c5c2249636f6e5c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d2c5c226275666665725c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22616e794f665c223a5b7b5c22247265665c223a5c22232f24646566732f627974655c227d2c7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c226d5c223a7b5c22747970655c223a5c226e756c6c5c227d2c5c22745c223a7b5c22636f6e73745c223a5c226275666665725c227d2c5c226261736536345c223a7b5c22247265665c223a5c22232f24646566732f627974655c227d7d2c5c2272657175697265645c223a5b5c226d5c222c5c22745c222c5c226261736536345c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d5d7d2c5c22627974655c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22747970655c223a5c22737472696e675c222c5c22666f726d61745c223a5c22627974655c227d2c5c22696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d202d3932323333373230333638353437373538303820746f20393232333337323033363835343737353830375c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a2d393232333337323033363835343737353830382c5c226d6178696d756d5c223a393232333337323033363835343737353830377d2c5c2275696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d203020746f2031383434363734343037333730393535313631355c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a302c5c226d6178696d756d5c223a31383434363734343037333730393535313631357d7d7d227d5d7d');
INSERT INTO keepblox.records VALUES (1799083815959801, '2027-01-04 17:30:15.959801+00', '\x6b656570626c6f785f5f73746f726573', '\x42616e6b73', '\x636174616c6f67', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b696e64223a2273686172656420646f63756d656e7473222c227479706573223a5b7b2276657273696f6e223a302c22736368656d61223a227b5c2224736368656d615c223a5c2268747470733a2f2f6a736f6e2d736368656d612e6f72672f64726166742f323032302d31322f736368656d615c222c5c22247265665c223a5c22232f24646566732f506c617965725c222c5c2224646566735c223a7b5c22506c617965725c223a7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c22436f696e735c223a7b5c22247265665c223a5c22232f24646566732f696e7436345c227d2c5c224269675c223a7b5c22247265665c223a5c22232f24646566732f75696e7436345c227d2c5c224974656d735c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22747970655c223a5c2261727261795c222c5c226974656d735c223a7b5c22747970655c223a5c22737472696e675c227d7d5d7d2c5c2249636f6e5c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22247265665c223a5c22232f24646566732f6275666665725c227d5d7d7d2c5c2272657175697265645c223a5b5c22436f696e735c222c5c224269675c222c5c224974656d735c222c5c2249636f6e5c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d2c5c226275666665725c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22616e794f665c223a5b7b5c22247265665c223a5c22232f24646566732f627974655c227d2c7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c226d5c223a7b5c22747970655c223a5c226e756c6c5c227d2c5c22745c223a7b5c22636f6e73745c223a5c226275666665725c227d2c5c226261736536345c223a7b5c22247265665c223a5c22232f24646566732f627974655c227d7d2c5c2272657175697265645c223a5b5c226d5c222c5c22745c222c5c226261736536345c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d5d7d2c5c22627974655c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22747970655c223a5c22737472696e675c222c5c22666f726d61745c223a5c22627974655c227d2c5c22696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d202d3932323333373230333638353437373538303820746f20393232333337323033363835343737353830375c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a2d393232333337323033363835343737353830382c5c226d6178696d756d5c223a393232333337323033363835343737353830377d2c5c2275696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d203020746f2031383434363734343037333730393535313631355c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a302c5c226d6178696d756d5c223a31383434363734343037333730393535313631357d7d7d227d5d7d');
INSERT INTO keepblox.records VALUES (1799083816006343, '2027-01-04 17:30:16.006343+00', '\x506c6179657273', '\x706c61696e', '\x72656c65617365', '\x706561636566756c2d61653966626430653364623565623631', '\x5b37375d', '\x7b22526567696f6e223a226575227d', '\x7b2244617461223a7b22436f696e73223a34302c22426967223a31383434363734343037333730393535313631352c224974656d73223a5b226e756c5c753030303020f09f9880225d2c2249636f6e223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224150383d227d7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831352c2253657373696f6e4c6f6164436f756e74223a322c224c617374557064617465223a313739393038333831362c224b656570426c6f78223a7b226c65617365223a342c226f776e6572223a2265656138393034662d303538322d343064362d386231392d343461343664653935363766222c2266656e6365223a5b322c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a347d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d2c2255736572496473223a5b37375d2c22526f626c6f784d65746144617461223a7b22526567696f6e223a226575227d7d');
INSERT INTO keepblox.records VALUES (1799083816134898, '2027-01-04 17:30:16.134898+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34613864363230623663363364343037306530383039343063', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d30227d');
INSERT INTO keepblox.records VALUES (1799083816135161, '2027-01-04 17:30:16.135161+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66623832646463336231633230653831376561366133303631', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d31227d');
INSERT INTO keepblox.records VALUES (1799083816136546, '2027-01-04 17:30:16.136546+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64343331643465343762613962613134383930383830653032', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d32227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33353438386565613734303134313134636464376436336265', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d37227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34306335396336343131356131353737363730636133656230', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3233227d');
INSERT INTO keepblox.records VALUES (1799083816293033, '2027-01-04 17:30:16.293033+00', '\x506c6179657273', '\x7061636b6564', '\x72656c65617365', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b2244617461223a7b225f5f4b656570426c6f78223a227a73746431222c227a223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224b4c55762f5751334647554f41504b6c554271414f57494457694d4b387052564167464b79706f573262315453696b4f7841535a446730494341734d784d46494d42673444675848336433643364325a6d5a6d5a6d56565656565656455245524552484e7a4d7a4d7a507a2f2f2f2b326264743232375a745335496b5363726c63726c634c70664c35586433643364335a6d5a6d5a6d5a565656565656555245524552454d7a4d7a4d7a502f2f2f2b2f6264753233625a743235496b535a4a6973566773466f764659764864336433646e5a6d5a6d5a6c5a56565656565255524552455230637a4d7a4d7a4d2f2f2f2f62397532626264743237596b535a4b6b564371565371565371565236643364336432646d5a6d5a6d566c565656565646524552455244517a4d7a4d7a382f2f2f2f3975326264747432375974535a496b4b52514b68554b68554367556e68584e5863716446633164697030567a56314b6e52584e5851716446633164797077567a56334b7a34726d4c73566e52584f5830724f6975557668576448634a6341693056416368304d41466f6d47346942414841714c524750674f416a694f4641454841644248416f4d52594c4177524342387167526f462f2f482f4572616848634150313062393239642f66637a527971546e577171306f4241414151414141417a475371553133567156494141414143414141414d356e71716b353171685141414541414141414176626779345971396c65705772713155746e4a72706171565379735664576456645865737175374f71757275724572646e56585633566c56335432727172757a71726f377133545132363231727255732f6f762f45736e312f774d567a72472f227d7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2233376464363732302d393231622d343132372d613366652d333735373335313138376431222c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816294504, '2027-01-04 17:30:16.294504+00', '\x506c6179657273', '\x6275796572', '\x72656c65617365', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a3232302c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c224b656570426c6f78223a7b226c65617365223a3232322c226f776e6572223a2230303237626662342d353935662d343534662d623361652d363961363934336564396137222c2266656e6365223a5b312c3232315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a3232322c227265636569707473223a5b226f726465722d313132222c226f726465722d313133222c226f726465722d313134222c226f726465722d313135222c226f726465722d313136222c226f726465722d313137222c226f726465722d313138222c226f726465722d313139222c226f726465722d313230222c226f726465722d313231222c226f726465722d313232222c226f726465722d313233222c226f726465722d313234222c226f726465722d313235222c226f726465722d313236222c226f726465722d313237222c226f726465722d313238222c226f726465722d313239222c226f726465722d313330222c226f726465722d313331222c226f726465722d313332222c226f726465722d313333222c226f726465722d313334222c226f726465722d313335222c226f726465722d313336222c226f726465722d313337222c226f726465722d313338222c226f726465722d313339222c226f726465722d313430222c226f726465722d313431222c226f726465722d313432222c226f726465722d313433222c226f726465722d313434222c226f726465722d313435222c226f726465722d313436222c226f726465722d313437222c226f726465722d313438222c226f726465722d313439222c226f726465722d313530222c226f726465722d313531222c226f726465722d313532222c226f726465722d313533222c226f726465722d313534222c226f726465722d313535222c226f726465722d313536222c226f726465722d313537222c226f726465722d313538222c226f726465722d313539222c226f726465722d313630222c226f726465722d313631222c226f726465722d313632222c226f726465722d313633222c226f726465722d313634222c226f726465722d313635222c226f726465722d313636222c226f726465722d313637222c226f726465722d313638222c226f726465722d313639222c226f726465722d313730222c226f726465722d313731222c226f726465722d313732222c226f726465722d313733222c226f726465722d313734222c226f726465722d313735222c226f726465722d313736222c226f726465722d313737222c226f726465722d313738222c226f726465722d313739222c226f726465722d313830222c226f726465722d313831222c226f726465722d313832222c226f726465722d313833222c226f726465722d313834222c226f726465722d313835222c226f726465722d313836222c226f726465722d313837222c226f726465722d313838222c226f726465722d313839222c226f726465722d313930222c226f726465722d313931222c226f726465722d313932222c226f726465722d313933222c226f726465722d313934222c226f726465722d313935222c226f726465722d313936222c226f726465722d313937222c226f726465722d313938222c226f726465722d313939222c226f726465722d323030222c226f726465722d323031222c226f726465722d323032222c226f726465722d323033222c226f726465722d323034222c226f726465722d323035222c226f726465722d323036222c226f726465722d323037222c226f726465722d323038222c226f726465722d323039222c226f726465722d323130222c226f726465722d323131222c226f726465722d323132222c226f726465722d323133222c226f726465722d323134222c226f726465722d323135222c226f726465722d323136222c226f726465722d323137222c226f726465722d323138222c226f726465722d323139225d2c226172636869766564223a3131327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34336134343937636562313362363836653739366532363933', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3132227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34396232373662316161646665613763356462363563663238', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3133227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34663362623438373963386263326532386539383039343266', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d38227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34663663613336653666653165343438386236346137643437', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3134227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35313262373934613238643135656335343638363061386561', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3232227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35353262383531396364663330613965346362333933373064', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3130227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35613838313639636235353936336532633931363765616536', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3137227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36386362653131343365623638663437643032373538363365', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d36227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36393036643465353730393833396464643262613033343535', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3138227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38663436353161393566306439323030313632303966383938', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3236227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61366461653536663061353137653037393339326666393435', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3231227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61656635623932323538326565356139303933653436353231', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d34227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62303566356462373134333862363834623166313462326639', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3136227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62383435643863356265626366356438626161636439643230', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3234227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62383766623531323539393961393737623136636339313438', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3135227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62653238663363333833356264336566336363613034303837', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3235227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63343832373636613666343561663262303231373739353939', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3230227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64613231356166386163613130613332396266343366353039', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d33227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64616365336262353133383364643063623233353534376564', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3131227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64663234326164383833373937323965646534346561613234', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3237227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65316333363139646231363533316562323366303036663335', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d39227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66313330373965633766643536316463663730383434336338', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3139227d');
INSERT INTO keepblox.records VALUES (1799083816137058, '2027-01-04 17:30:16.137058+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66376132373638613030323434656564306530656633323761', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d35227d');
INSERT INTO keepblox.records VALUES (1799083816172317, '2027-01-04 17:30:16.172317+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63346431343239386364303662313739666134336332613235', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3238227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30363233363261633138623035656138353836653739393139', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3332227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30383364333164333035336466633161386165333533303834', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3436227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30613736346161336530326530326237373032333733363134', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3437227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f31353035363962666435333066316261643861363231643635', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3535227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f32303333626639646535616266393961373238386266326135', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3430227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f32353231663966636234636134333932323864636333336663', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3533227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33323162393563376631303331366131386163306363643666', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3532227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33373036643063643737353834323234643564396439333835', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3333227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33663930636531656366396534613139633835376662393265', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3434227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34323566616239626265396239646636353432666361333965', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3530227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34393766383839303933613436326532616462343737613961', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3534227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34663930663933663136636332626237346463346531373633', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3338227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35646531646631623230646166396566623962346563343764', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3335227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36306363653263323763663463363864623763366635353762', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3337227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38326561653135333161633335633061393833613562376333', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3431227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38333239656438353464353838346331353964383461653462', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3531227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f39316439386337613064666430336262373935303133313064', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3435227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61633839653563656264333931386435633430663166613733', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3339227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63626337323036653239633934646534623561396338396633', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3433227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64316661643234616237656464346637303761633330363433', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3336227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64333036363833353631316666666631336362616535333864', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3334227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65353566386139303532333735356132633264303631636439', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3331227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65633530396236386230363864343430373734376163333463', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3432227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65663865323866313031666363313362636436636665633835', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3438227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66366666363766666433353738303035343733393432636566', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3330227d');
INSERT INTO keepblox.records VALUES (1799083816176175, '2027-01-04 17:30:16.176175+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66373261623437386536636561363239646337613966363566', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3439227d');
INSERT INTO keepblox.records VALUES (1799083816192202, '2027-01-04 17:30:16.192202+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33613835343633313064333663316538383432336234373638', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3239227d');
INSERT INTO keepblox.records VALUES (1799083816262337, '2027-01-04 17:30:16.262337+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63383835316433313238663531386363386435616531343861', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3834227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30663939323663646233363933323762366561646461303038', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3932227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f31616230363837643737633865333533663230666462376134', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3839227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34363764663937363566383534626663616532633563656561', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3939227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34636335323436646363313839386133663832643133633131', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3838227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35363331393964396565356564323034333063613934313335', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3837227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36346366636662396438393761653366623634373731353832', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3938227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f37623766396437366562663066343463313165386239393535', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3936227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38326232313939646532386563666362663732663932643365', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3933227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61326261623539353234313739376330306438333435383130', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3930227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62376261386561313330356239396634646439613937313763', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3934227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64393664613538646162343761613438363430303761336433', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3931227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64633236383234616432333937336665356564663635636239', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3937227d');
INSERT INTO keepblox.records VALUES (1799083816263558, '2027-01-04 17:30:16.263558+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65643430356561373337666439653066656563326337396432', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3935227d');
INSERT INTO keepblox.records VALUES (1799083816346909, '2027-01-04 17:30:16.346909+00', '\x506c61796572735f5f747261646573', '\x3463303964303835373730382d30363366643062652d383130612d343433362d623933312d666631643739343466356536', '\x7472616465', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b227374617465223a226f70656e222c2270617274696573223a5b7b2273746f7265223a22506c6179657273222c226b6579223a22756e646f6e652d61227d2c7b2273746f7265223a22506c6179657273222c226b6579223a22756e646f6e652d62227d5d2c226174223a313739393038333831367d');
INSERT INTO keepblox.records VALUES (1799083816347244, '2027-01-04 17:30:16.347244+00', '\x506c6179657273', '\x756e646f6e652d62', '\x7472616465', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2266653732636132372d616236652d343039372d626336352d663562336262666334666536225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2266653732636132372d616236652d343039372d626336352d663562336262666334666536222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223463303964303835373730382d30363366643062652d383130612d343433362d623933312d666631643739343466356536222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a756e646f6e65222c22616d6f6e67223a222374726164653a3630393439633432336236356664366266633439663832373562306234313433227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816211906, '2027-01-04 17:30:16.211906+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64353830363731613137333361336566353739616365336232', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3537227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30353237643936643537313266646630616631666262343031', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3832227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30393238636564653431333038633863373737323737643039', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3632227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f31303934653863313139306134623536623435386563613631', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3638227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f32336330633966623862396662613938386364633135356565', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3538227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33626130396631393165343635343666343434383339613962', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3736227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33656430303563313463373430306630616536613635633235', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3635227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34666532306539366264613562303065353439303063393738', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3734227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35363837356166323363346362393866363939623335366138', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3637227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35396439396133633639383630396462373166363262386462', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3732227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36343466326134333838643137616138613365356338613539', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3831227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38313965323532643037346335393238653461366236626165', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3539227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38353832366130396136643261396265623338613462326663', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3739227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f39303932343538373433623531626164366265626630323137', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3830227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61333463303235376538313637613564303061323538386164', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3630227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61626230663938303231613034616130663163376636376533', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3737227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62316361333764386664636164363335366563356162386639', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3833227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62343033313437316539306164336139373163313436643635', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3730227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63323537663733663361376162396330396637353164633266', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3634227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63666262366366326436303665373763666439306430663832', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3733227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64303831613666356430636238383362666537326330336530', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3633227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65323436383335323965396532386636363762303831313838', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3639227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65393635396531623637643863653336386661623734353430', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3636227d');
INSERT INTO keepblox.records VALUES (1799083816212255, '2027-01-04 17:30:16.212255+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36613130376135623739376137306236636362616262663638', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3536227d');
INSERT INTO keepblox.records VALUES (1799083816262666, '2027-01-04 17:30:16.262666+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38353433393937643362353936313230366637663838633064', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3835227d');
INSERT INTO keepblox.records VALUES (1799083816263804, '2027-01-04 17:30:16.263804+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f37353030633533376632383064356234333433633136343834', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3836227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30353035623036386462663436663131666463653636363162', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313037227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30366239396566346338313530336663653636646637663330', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313130227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30393661346433373934626532326433623036643930656531', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313032227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33396365613462373339616231393232613163633566336461', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313038227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36396461343137393932616161303232316538326539616361', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313039227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f37613638376132353262626465363735666262663433383166', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313034227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f39393738666162333233663936393139396261643439303164', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313031227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62333731396437653733373965346162326266353338393864', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313030227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62386536323239323363393631663931633535306630623130', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313033227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63343365373238353139613464653839386630363432323563', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313036227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64336635666439326564376633663030313838346664653039', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313131227d');
INSERT INTO keepblox.records VALUES (1799083816264740, '2027-01-04 17:30:16.26474+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66393932636364623164376539613065366363633466353137', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313035227d');
INSERT INTO keepblox.records VALUES (1799083816275573, '2027-01-04 17:30:16.275573+00', '\x506c6179657273', '\x6d61696c6564', '\x6d61696c', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b22476c6f62616c55706461746573223a5b332c5b5b312c7b226964223a226c6574746572222c226f6e6365223a747275652c2276223a317d2c7b22436f696e73223a317d5d2c5b322c7b2272656365697074223a226f72646572222c2276223a317d2c7b22436f696e73223a31307d5d2c5b332c7b2277726170706564223a747275652c2274223a22316139616365623731383535222c2276223a317d2c5b3130305d5d5d2c5b5d2c5b5d2c7b22777269746573223a332c226d61726b73223a5b7b2274223a22386233643738383431366265222c226174223a313739393038333831367d2c7b2274223a22646566646339316333316638222c226174223a313739393038333831367d2c7b2274223a22633665376534386339613236222c226174223a313739393038333831367d5d2c22696473223a7b22726563656e74223a5b222363616c6c3a6c6574746572222c2223726563656970743a6f72646572225d7d7d5d7d');
INSERT INTO keepblox.records VALUES (1799083816319191, '2027-01-04 17:30:16.319191+00', '\x506c6179657273', '\x656469746564', '\x7061746368', '\x73616d2d61393639383665663763613832313436', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a362c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a322c224c617374557064617465223a313739393038333831362c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2236613936643931392d346138632d343038322d393164312d393565376139313138323535222c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227265636569707473223a5b222363616c6c3a65646974222c222363616c6c3a38666430663431386661363737383131225d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d2c5b5d2c5b5d2c7b22777269746573223a322c226d61726b73223a5b7b2274223a22393839613833643066333164222c226174223a313739393038333831367d2c7b2274223a22303435343535303737343132222c226174223a313739393038333831367d5d7d5d7d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65643732613263313137636265356166313734616233386562', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3735227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65653561663837653834313534646638613231643235313862', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3631227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65663436613564666664366563633132626437313432376638', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3738227d');
INSERT INTO keepblox.records VALUES (1799083816213262, '2027-01-04 17:30:16.213262+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66646564313735366261626532313334333737316161346663', '\x61726368697665', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3731227d');
INSERT INTO keepblox.records VALUES (1799083816306802, '2027-01-04 17:30:16.306802+00', '\x6b656570626c6f785f5f6175646974', '\x706c617965722f3737623864626465636566623566653033646430326430346435396564656637', '\x6175646974', '\x73616d2d61393639383665663763613832313436', NULL, NULL, '\x5b223743574d4e374f455959365741225d');
INSERT INTO keepblox.records VALUES (1799083816307552, '2027-01-04 17:30:16.307552+00', '\x6b656570626c6f785f5f6175646974', '\x6b65792f3743574d4e374f455959365741', '\x6175646974', '\x73616d2d61393639383665663763613832313436', NULL, NULL, '\x5b22656469746564225d');
INSERT INTO keepblox.records VALUES (1799083816308027, '2027-01-04 17:30:16.308027+00', '\x6b656570626c6f785f5f6175646974', '\x6f662f3743574d4e374f4559593657412f376666393962626532383335336335622d38353733616431323466616664333466', '\x6175646974', '\x73616d2d61393639383665663763613832313436', NULL, NULL, '\x7b7d');
INSERT INTO keepblox.records VALUES (1799083816321201, '2027-01-04 17:30:16.321201+00', '\x6b656570626c6f785f5f6175646974', '\x6c6f672f376666393962626532383335336335622d38353733616431323466616664333466', '\x6175646974', '\x73616d2d61393639383665663763613832313436', NULL, NULL, '\x7b226174223a22323032372d30312d30345431373a33303a31362e3330355a222c226f70657261746f72223a2273616d222c22777269746572223a2273616d2d61393639383665663763613832313436222c22616374696f6e223a2265646974222c2273746f7265223a22506c6179657273222c22706c61796572223a223743574d4e374f455959365741222c2264657461696c223a2261207061746368206f66203434206279746573222c226f7574636f6d65223a22646f6e65227d');
INSERT INTO keepblox.records VALUES (1799083816343637, '2027-01-04 17:30:16.343637+00', '\x506c61796572735f5f747261646573', '\x3463303964303835373730382d66646530306263372d323863342d343164622d623762312d396264646536386631623635', '\x7472616465', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b227374617465223a22646f6e65222c2270617274696573223a5b7b2273746f7265223a22506c6179657273222c226b6579223a227472616465642d61227d2c7b2273746f7265223a22506c6179657273222c226b6579223a227472616465642d62227d5d2c226174223a313739393038333831367d');
INSERT INTO keepblox.records VALUES (1799083816349398, '2027-01-04 17:30:16.349398+00', '\x506c6179657273', '\x756e646f6e652d61', '\x7472616465', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a2d342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2263376534333733622d653966632d346133312d623739352d316233316638393063623661225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2263376534333733622d653966632d346133312d623739352d316233316638393063623661222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223463303964303835373730382d30363366643062652d383130612d343433362d623933312d666631643739343466356536222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a756e646f6e65222c22616d6f6e67223a222374726164653a3630393439633432336236356664366266633439663832373562306234313433227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816349984, '2027-01-04 17:30:16.349984+00', '\x506c6179657273', '\x7061796572', '\x73617665', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a2d392c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2265373838306632302d313964312d346361312d396236652d376439396439313738326535225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2265373838306632302d313964312d346361312d396236652d376439396439313738326535222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a322c2265786368616e6765223a22373832653339343261333036222c226f7574626f78223a5b7b226964223a2237613231313165652d363065612d343732362d396339332d663165343262343837346632222c22746f223a7b2273746f7265223a22506c6179657273222c226b6579223a227061796565227d2c22626f6479223a7b22436f696e73223a397d2c2276223a312c2266726f6d56223a317d5d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816290047, '2027-01-04 17:30:16.290047+00', '\x42616e6b73', '\x6775696c64', '\x757064617465', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a392c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a302c224c617374557064617465223a313739393038333831362c224b656570426c6f78223a7b226c65617365223a302c227265636569707473223a5b222363616c6c3a757064617465225d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b312c5b5d2c5b5d2c5b5d2c7b22777269746573223a322c226d61726b73223a5b7b2274223a22633834303364396139303464222c226174223a313739393038333831367d2c7b2274223a22376236613863313039373965222c226174223a313739393038333831367d5d7d5d7d');
INSERT INTO keepblox.records VALUES (1799083816290298, '2027-01-04 17:30:16.290298+00', '\x506c6179657273', '\x666f726569676e', '\x', '\x', NULL, NULL, '\x7b22676f6c64223a357d');
INSERT INTO keepblox.records VALUES (1799083816290467, '2027-01-04 17:30:16.290467+00', '\x506c6179657273', '\x70726f66696c6573746f7265', '\x', '\x', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a332c22506574223a22636174227d2c224d65746144617461223a7b2253657373696f6e4c6f6164436f756e74223a362c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b312c5b5b312c7b22436f696e73223a327d5d5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816290596, '2027-01-04 17:30:16.290596+00', '\x506c6179657273', '\x626f756e63696e67', '\x', '\x', NULL, NULL, '\x7b22476c6f62616c55706461746573223a5b312c5b5d5d2c224b656570426c6f784f7574626f78223a5b7b226964223a2270617263656c222c22746f223a7b2273746f7265223a22506c6179657273222c226b6579223a22726566756e646564227d2c22626f6479223a7b22436f696e73223a377d2c2272657475726e6564223a747275657d5d7d');
INSERT INTO keepblox.records VALUES (1799083816291147, '2027-01-04 17:30:16.291147+00', '\x506c61796572735f5f71756172616e74696e65', '\x666f726569676e', '\x71756172616e74696e65', '\x706561636566756c2d61653966626430653364623565623631', NULL, NULL, '\x7b2276616c7565223a7b22676f6c64223a357d2c22776879223a227468652073746f7265642076616c7565206973206e6f7420612070726f66696c652028697420686173206e6f20476c6f62616c5570646174657329222c226174223a313739393038333831362c226a6f624964223a22706561636566756c2d61653966626430653364623565623631227d');
INSERT INTO keepblox.records VALUES (1799083816342730, '2027-01-04 17:30:16.34273+00', '\x506c6179657273', '\x7472616465642d61', '\x7472616465', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a2d342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2230383833333231322d346562612d343166302d383530312d356362313866333739376639225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2230383833333231322d346562612d343166302d383530312d356362313866333739376639222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223463303964303835373730382d66646530306263372d323863342d343164622d623762312d396264646536386631623635222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a747261646564222c22616d6f6e67223a222374726164653a3238363962313361396464323964663037303564313662643733333837323534227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816343053, '2027-01-04 17:30:16.343053+00', '\x506c6179657273', '\x7472616465642d62', '\x7472616465', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2233373536643864392d303563632d346466362d393534362d333338643363326537346339225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2233373536643864392d303563632d346466362d393534362d333338643363326537346339222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223463303964303835373730382d66646530306263372d323863342d343164622d623762312d396264646536386631623635222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a747261646564222c22616d6f6e67223a222374726164653a3238363962313361396464323964663037303564313662643733333837323534227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816367110, '2027-01-04 17:30:16.36711+00', '\x506c6179657273', '\x6564697473', '\x73617665', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a302c22426967223a302c224974656d73223a5b226974656d2d30222c226974656d2d31222c226974656d2d32222c226974656d2d33222c226974656d2d34222c226974656d2d35222c226974656d2d36222c226974656d2d37222c226974656d2d38222c226974656d2d39222c226974656d2d3130222c226974656d2d3131222c226974656d2d3132222c226974656d2d3133222c226974656d2d3134222c226974656d2d3135222c226974656d2d3136222c226974656d2d3137222c226974656d2d3138222c226974656d2d3139222c226974656d2d3230222c226974656d2d3231222c226974656d2d3232222c226974656d2d3233222c226974656d2d3234222c226974656d2d3235222c226974656d2d3236222c226974656d2d3237222c226974656d2d3238222c226974656d2d3239222c226974656d2d3330222c226974656d2d3331222c226974656d2d3332222c226974656d2d3333222c226974656d2d3334222c226974656d2d3335222c226974656d2d3336222c226974656d2d3337222c226974656d2d3338222c226974656d2d3339222c226974656d2d3430222c226974656d2d3431222c226974656d2d3432222c226974656d2d3433222c226974656d2d3434222c226974656d2d3435222c226974656d2d3436222c226974656d2d3437222c226974656d2d3438222c226974656d2d3439222c226974656d2d3530222c226974656d2d3531222c226974656d2d3532222c226974656d2d3533222c226974656d2d3534222c226974656d2d3535222c226974656d2d3536222c226974656d2d3537222c226974656d2d3538222c226974656d2d3539222c226974656d2d3630222c226974656d2d3631222c226974656d2d3632222c226974656d2d3633222c226974656d2d3634222c226974656d2d3635222c226974656d2d3636222c226974656d2d3637222c226974656d2d3638222c226974656d2d3639222c226974656d2d3730222c226974656d2d3731222c226974656d2d3732222c226974656d2d3733222c226974656d2d3734222c226974656d2d3735222c226974656d2d3736222c226974656d2d3737222c226974656d2d3738222c226974656d2d3739222c226974656d2d3830222c226974656d2d3831222c226974656d2d3832222c226974656d2d3833222c226974656d2d3834222c226974656d2d3835222c226974656d2d3836222c226974656d2d3837222c226974656d2d3838222c226974656d2d3839222c226974656d2d3930222c226974656d2d3931222c226974656d2d3932222c226974656d2d3933222c226974656d2d3934222c226974656d2d3935222c226974656d2d3936222c226974656d2d3937222c226974656d2d3938222c226974656d2d3939225d2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2263663833383136372d323936622d343961342d623732632d386231363630346431373366225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2263663833383136372d323936622d343961342d623732632d386231363630346431373366222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.records VALUES (1799083816368052, '2027-01-04 17:30:16.368052+00', '\x506c6179657273', '\x77686f6c65', '\x636c61696d', '\x637261736865642d39623333303131366334666336643962', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a302c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393038333831362c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393038333831362c2241637469766553657373696f6e223a5b302c22637261736865642d39623333303131366334666336643962222c2230626530623166312d363837322d346662322d623561332d613837376536656331636462225d2c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2230626530623166312d363837322d346662322d623561332d613837376536656331636462222c226d656d6f7279223a747275652c22736368656d6156657273696f6e223a312c22747261636b6564223a317d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');


INSERT INTO keepblox.scores VALUES (40, '\x506c61796572735f5f72696368', '\x706c61696e');


INSERT INTO keepblox.servers OVERRIDING SYSTEM VALUE VALUES (5479139693319180919, 7165569463821712161, '2027-01-04 17:30:16.821487+00', 500000000, 4022165569678306561, 1198, 3, '\x637261736865642d39623333303131366334666336643962');


INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 499, '\x07506c6179657273057061796572027b7d');
INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 1122, '\x07506c617965727308756e646f6e652d61027b7d');
INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 698, '\x07506c617965727308756e646f6e652d62027b7d');
INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 2073, '\x07506c6179657273056564697473a1017b2270223a5b7b226b223a5b22436f696e73225d2c2276223a31327d2c7b226b223a5b224974656d73225d2c2261223a3130312c226e223a302c2276223a5b226974656d2d313030225d7d5d2c2267223a2263663833383136372d323936622d343961342d623732632d386231363630346431373366222c2263223a312c2271223a312c2276223a312c2262223a2239653464373436323838396234386566227d');
INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 2112, '\x07506c61796572730577686f6c65707b2264223a7b22436f696e73223a31312c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c2267223a2230626530623166312d363837322d346662322d623561332d613837376536656331636462222c2263223a312c2271223a312c2276223a317d');
INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 2257, '\x07506c6179657273087472616465642d61c9017b2264223a7b22436f696e73223a2d342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c2267223a2230383833333231322d346562612d343166302d383530312d356362313866333739376639222c2263223a312c2271223a312c2276223a312c227263223a5b222363616c6c3a747261646564222c222374726164653a3238363962313361396464323964663037303564313662643733333837323534225d2c226f223a7b2278223a22623335623865623636636263227d7d');
INSERT INTO keepblox.snapshot_pages VALUES (5479139693319180919, 2427, '\x07506c6179657273087472616465642d62c8017b2264223a7b22436f696e73223a342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c2267223a2233373536643864392d303563632d346466362d393534362d333338643363326537346339222c2263223a312c2271223a312c2276223a312c227263223a5b222363616c6c3a747261646564222c222374726164653a3238363962313361396464323964663037303564313662643733333837323534225d2c226f223a7b2278223a22623335623865623636636263227d7d');


SELECT pg_catalog.setval('keepblox.notices_id_seq', 1, false);


SELECT pg_catalog.setval('keepblox.servers_id_seq', 1, false);


ALTER TABLE ONLY keepblox.departed
    ADD CONSTRAINT departed_pkey PRIMARY KEY (name);


ALTER TABLE ONLY keepblox.fleet
    ADD CONSTRAINT fleet_pkey PRIMARY KEY (single);


ALTER TABLE ONLY keepblox.history_labels
    ADD CONSTRAINT history_labels_pkey PRIMARY KEY (store, name, version);


ALTER TABLE ONLY keepblox.history_parts
    ADD CONSTRAINT history_parts_pkey PRIMARY KEY (store, name, sum);


ALTER TABLE ONLY keepblox.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (store, name, version);


ALTER TABLE ONLY keepblox.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


ALTER TABLE ONLY keepblox.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (server, id);


ALTER TABLE ONLY keepblox.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (store, name);


ALTER TABLE ONLY keepblox.scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (board, name);


ALTER TABLE ONLY keepblox.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (name);


ALTER TABLE ONLY keepblox.snapshot_pages
    ADD CONSTRAINT snapshot_pages_pkey PRIMARY KEY (server, page);


CREATE INDEX deleted_version_idx ON keepblox.deleted USING btree (version);


CREATE INDEX history_labels_store_name_idx ON keepblox.history_labels USING btree (store, name) WHERE (shelf < 3);


CREATE INDEX history_replaced_idx ON keepblox.history USING btree (replaced);


CREATE INDEX messages_sent_in_idx ON keepblox.messages USING btree (sent_in);


CREATE INDEX scores_board_value_name_idx ON keepblox.scores USING btree (board, value, name);


CREATE TRIGGER drop_label AFTER DELETE ON keepblox.history FOR EACH ROW EXECUTE FUNCTION keepblox.drop_label();


