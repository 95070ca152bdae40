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


CREATE FUNCTION keepblox.add_notices(names bytea[], bodies bytea[], most integer) RETURNS void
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


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE keepblox.keys (
    version bigint NOT NULL,
    written timestamp with time zone NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    cause bytea NOT NULL,
    writer bytea NOT NULL,
    user_ids bytea,
    attributes bytea,
    value bytea,
    base_bytes integer,
    edit_bytes integer,
    data_edited bigint,
    data bytea,
    tail bytea,
    head bytea,
    last_changes bytea
)
WITH (fillfactor='60', autovacuum_vacuum_scale_factor='0.05', toast.autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.keys ALTER COLUMN store SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN store SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN name SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN name SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN cause SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN cause SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN writer SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN writer SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN user_ids SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN user_ids SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN attributes SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN attributes SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN value SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN value SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN data SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN data SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN tail SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN tail SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN head SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN head SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN last_changes SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.keys ALTER COLUMN last_changes SET COMPRESSION lz4;


CREATE FUNCTION keepblox.archive(old keepblox.keys, at timestamp with time zone, last_of_its_hour boolean, replaced_by bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
	s bytea := old.store; n bytea := old.name;
	label keepblox.history_labels;
BEGIN
	INSERT INTO keepblox.history_versions
	VALUES (at, old.version, old.written, s, n, old.cause, old.writer, old.user_ids, old.attributes, NULL)
	ON CONFLICT DO NOTHING;
	IF NOT FOUND THEN
		RETURN;
	END IF;
	label := ROW(old.version, NULL, NULL, s, n, old.data, old.tail, old.data_edited, NULL, old.head);
	IF old.value IS NULL THEN
		UPDATE keepblox.parts SET uses = uses + 1 WHERE store = s AND name = n AND sum = old.data;
		UPDATE keepblox.parts SET uses = uses + 1 WHERE store = s AND name = n AND sum = old.tail;
	ELSE
		SELECT * INTO label.data, label.tail FROM keepblox.cut(s, n, old.value);
	END IF;
	IF old.edit_bytes > 0 THEN
		SELECT keepblox.use_part(s, n, changes) INTO label.changes
		FROM keepblox.current_versions WHERE store = s AND name = n;
	END IF;
	PERFORM keepblox.shelve(label, last_of_its_hour, replaced_by);
END $$;


CREATE FUNCTION keepblox.await_standby() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	PERFORM keepblox.durable();
	INSERT INTO keepblox.deleted VALUES (0);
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


CREATE FUNCTION keepblox.cut(s bytea, n bytea, value bytea, OUT data bytea, OUT tail bytea) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
	whole bytea := value || ''; -- joining fetches and expands it, once
	data_bytes integer := keepblox.data_length(whole);
BEGIN
	data := keepblox.use_part(s, n, substr(whole, 1, data_bytes));
	tail := keepblox.use_part(s, n, substr(whole, data_bytes + 1));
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
	label keepblox.history_labels;
BEGIN
	DELETE FROM keepblox.history_labels WHERE store = OLD.store AND name = OLD.name AND version = OLD.version
	RETURNING * INTO label;
	PERFORM keepblox.release_parts(OLD.store, OLD.name, label.data, label.tail, label.changes);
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


CREATE FUNCTION keepblox.held(lock_key bigint) RETURNS boolean
    LANGUAGE sql
    AS $$
	SELECT NOT pg_try_advisory_xact_lock_shared(lock_key)
$$;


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


CREATE FUNCTION keepblox.look_at(names bytea[], ids bigint[], own_lock bigint) RETURNS TABLE(name bytea, seq numeric, stamp bigint, age bigint, interval_ns bigint, has_left boolean, lock_key bigint, locked_in bigint, held boolean, judge_held boolean, pages bytea[])
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	RETURN QUERY SELECT k.name, coalesce(s.seq, 0), coalesce(s.stamp, 0), keepblox.age(s.beaten),
		coalesce(s.interval_ns, 0), coalesce((SELECT true FROM keepblox.departed d WHERE d.name = k.name), false),
		coalesce(s.lock_key, 0),
		CASE WHEN s.locked_in IS NULL THEN 0
			WHEN s.locked_in % (1::bigint << 32) = s.written_in THEN s.locked_in ELSE 1 END,
		coalesce(keepblox.held(s.lock_key), false), keepblox.held(own_lock),
		ARRAY(SELECT (SELECT p.data FROM keepblox.snapshot_pages p WHERE p.server = s.id AND p.page = wanted)
			FROM unnest(ids[3 * k.i - 2 : 3 * k.i]) wanted)
	FROM unnest(names) WITH ORDINALITY k(name, i)
		LEFT JOIN LATERAL (
			SELECT *, xmin::text::bigint AS written_in FROM keepblox.servers s WHERE s.name = k.name LIMIT 1
		) s ON true
	WHERE keepblox.on_primary() ORDER BY k.i;
END $$;


CREATE FUNCTION keepblox.make_way(place tid, is_edit boolean, keep boolean, at timestamp with time zone, replaced_by bytea) RETURNS tid
    LANGUAGE plpgsql
    AS $$
DECLARE
	old keepblox.keys; last_of_its_hour boolean;
BEGIN
	SELECT * INTO old FROM keepblox.keys WHERE ctid = place;
	IF is_edit AND old.value IS NOT NULL THEN
		UPDATE keepblox.keys
		SET (data, tail) = (SELECT * FROM keepblox.cut(store, name, value)), base_bytes = length(value), value = NULL
		WHERE ctid = place RETURNING ctid INTO place;
		SELECT * INTO old FROM keepblox.keys WHERE ctid = place;
	END IF;
	last_of_its_hour := old.written < date_trunc('hour', at, 'UTC');
	IF keep OR last_of_its_hour THEN
		PERFORM keepblox.archive(old, at, last_of_its_hour, replaced_by);
	END IF;
	IF NOT is_edit THEN
		PERFORM keepblox.release_parts(old.store, old.name, old.data, old.tail);
		IF old.edit_bytes > length(old.last_changes) THEN
			DELETE FROM keepblox.spilled_changes WHERE store = old.store AND name = old.name;
		END IF;
	END IF;
	RETURN place;
END $$;


CREATE FUNCTION keepblox.mark_departed(who bytea) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
	PERFORM keepblox.lock_server(who);
	INSERT INTO keepblox.departed VALUES (now(), who) ON CONFLICT DO NOTHING;
END $$;


CREATE FUNCTION keepblox.on_primary() RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
	IF current_setting('transaction_read_only')::boolean THEN
		RAISE read_only_sql_transaction USING MESSAGE = 'the database is read-only';
	END IF;
	RETURN true;
END $$;


CREATE FUNCTION keepblox.purge(s bytea, n bytea) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
	-- This locks the key's row, or else inserts a stand-in for it.
	INSERT INTO keepblox.keys VALUES (0, now(), s, n, '', '')
	ON CONFLICT (store, name) DO UPDATE SET version = 0 WHERE false;
	DELETE FROM keepblox.history_versions WHERE store = s AND name = n;
	DELETE FROM keepblox.keys WHERE store = s AND name = n AND version = 0;
	PERFORM keepblox.await_standby();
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


CREATE FUNCTION keepblox.read(stores bytea[], names bytea[]) RETURNS TABLE(item bigint, version bigint, age bigint, user_ids bytea, attributes bytea, base bytea, changes bytea, head bytea)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
	RETURN QUERY SELECT k.i - 1, v.version, keepblox.age(v.written), v.user_ids, v.attributes, v.base, v.changes, v.head
	FROM unnest(stores, names) WITH ORDINALITY k(store, name, i),
		LATERAL (SELECT * FROM keepblox.current_versions v WHERE v.store = k.store AND v.name = k.name LIMIT 1) v
	WHERE keepblox.on_primary();
END $$;


CREATE FUNCTION keepblox.release_parts(s bytea, n bytea, VARIADIC sums bytea[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
	its_sum bytea; uses_left integer;
BEGIN
	FOREACH its_sum IN ARRAY array_remove(sums, NULL) LOOP
		DELETE FROM keepblox.parts WHERE store = s AND name = n AND sum = its_sum AND uses = 1;
		CONTINUE WHEN FOUND;
		UPDATE keepblox.parts SET uses = uses - 1 WHERE store = s AND name = n AND sum = its_sum
		RETURNING uses INTO uses_left;
		IF uses_left = 0 THEN -- another transaction has ended a use meanwhile
			DELETE FROM keepblox.parts WHERE store = s AND name = n AND sum = its_sum;
		END IF;
	END LOOP;
END $$;


CREATE FUNCTION keepblox.retire_server(who bytea, last_seq numeric) RETURNS void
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


CREATE FUNCTION keepblox.send_messages(channels text[], payloads text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
	PERFORM set_config('synchronous_commit', 'off', true);
	INSERT INTO keepblox.messages (channel, payload) SELECT * FROM unnest(channels, payloads);
	PERFORM pg_notify(channel, payload) FROM unnest(channels, payloads) m(channel, payload);
END $$;


CREATE TABLE keepblox.history_labels (
    version bigint NOT NULL,
    shelf smallint NOT NULL,
    next smallint NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    data bytea,
    tail bytea,
    data_edited bigint,
    changes bytea,
    head bytea
)
WITH (autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN store SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN store SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN name SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN name SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN data SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN data SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN tail SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN tail SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN changes SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN changes SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN head SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_labels ALTER COLUMN head SET COMPRESSION lz4;


CREATE FUNCTION keepblox.shelve(label keepblox.history_labels, last_of_its_hour boolean, replaced_by bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
	recent constant smallint := 0; play constant smallint := 1;
	operator constant smallint := 2; hourly constant smallint := 3;
	room constant integer[] := '[0:2]={12,32,100}';
	s bytea := label.store; n bytea := label.name;
	before keepblox.history_labels; same_data boolean; change smallint; surplus bigint;
BEGIN
	label.next := CASE WHEN replaced_by = 'edit' THEN recent
		WHEN replaced_by IN ('patch', 'drop', 'restore', 'import') THEN operator ELSE play END;
	SELECT * INTO before FROM keepblox.history_labels WHERE store = s AND name = n ORDER BY version DESC LIMIT 1;
	same_data := before.data = label.data AND before.data_edited IS NOT DISTINCT FROM label.data_edited;
	change := CASE WHEN before.next = play AND same_data THEN recent ELSE coalesce(before.next, play) END;
	IF before.shelf < change THEN
		UPDATE keepblox.history_labels SET shelf = change WHERE store = s AND name = n AND version = before.version;
	END IF;
	label.shelf := CASE WHEN last_of_its_hour THEN hourly WHEN label.next = operator THEN operator ELSE change END;
	INSERT INTO keepblox.history_labels VALUES (label.*);

	IF before.version IS NULL OR before.shelf >= change AND label.shelf = hourly THEN
		RETURN; -- no shelf can have overflowed
	END IF;
	FOR surplus IN
		SELECT version FROM (
			SELECT version, shelf, row_number() OVER (PARTITION BY shelf ORDER BY version DESC) AS place
			FROM keepblox.history_labels WHERE store = s AND name = n AND shelf < 3
		) shelved WHERE place > room[shelf]
	LOOP
		DELETE FROM keepblox.history_versions WHERE store = s AND name = n AND version = surplus;
	END LOOP;
END $$;


CREATE FUNCTION keepblox.store_beat(who bytea, new_seq numeric, whole boolean, on_stamp bigint, new_stamp bigint, new_interval bigint, own_lock bigint, ids bigint[], pages bytea[], OUT found_seq numeric, OUT found_stamp bigint, OUT has_left boolean, OUT locked boolean, OUT bodies bytea[]) RETURNS record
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


CREATE FUNCTION keepblox.store_scores(boards bytea[], names bytea[], vals bigint[]) RETURNS void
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


CREATE FUNCTION keepblox.swap_page(who bytea, on_stamp bigint, new_stamp bigint, id bigint, page bytea) RETURNS boolean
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


CREATE FUNCTION keepblox.use_part(s bytea, n bytea, part bytea) RETURNS bytea
    LANGUAGE plpgsql
    AS $$
DECLARE
	its_sum bytea;
BEGIN
	IF length(part) > 0 THEN
		its_sum := sha256(part);
		INSERT INTO keepblox.parts AS p VALUES (1, s, n, its_sum, part)
		ON CONFLICT (store, name, sum) DO UPDATE SET uses = p.uses + 1;
	END IF;
	RETURN its_sum;
END $$;


CREATE FUNCTION keepblox.write(lasts integer[], replacing integer[], creating integer[], slots integer[], stores bytea[], names bytea[], olds bigint[], keeps boolean[], deletes boolean[], causes bytea[], writers bytea[], ids bytea[], attrs bytea[], bodies bytea[], heads bytea[], edits_data boolean[]) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
	short_value constant integer := 4096;  -- the most bytes of a value that a key's row takes
	short_changes constant integer := 640; -- and of changes
	at timestamptz := clock_timestamp();
	this_hour timestamptz := date_trunc('hour', at, 'UTC');
	micros bigint := date_part('epoch', at) * 1e6;
	count integer := cardinality(stores);
	versions bigint[] := array_fill(0::bigint, ARRAY[count]);

	-- For each write: its key's row if its condition holds, and what else it needs.
	places tid[] := array_fill(NULL::tid, ARRAY[count]);
	needs_way boolean[] := array_fill(false, ARRAY[count]);
	spills boolean[] := array_fill(false, ARRAY[count]);
	was_edited boolean[] := array_fill(false, ARRAY[count]);
	-- The same as a statement returns it, for only the writes whose condition holds.
	holding integer[]; held_places tid[]; held_needs_way boolean[]; held_spills boolean[]; held_edited boolean[];
	-- For each slot: the write that has inserted its row, and whether a transaction has won it.
	inserters integer[] := array_fill(NULL::integer, ARRAY[count]);
	won boolean[] := array_fill(false, ARRAY[count]);
	-- The writes that land, by the statement that makes them.
	edits integer[]; spilling integer[]; uncut integer[];

	w integer; first integer := 1; last integer; lands boolean;
	ever_deleted bigint; now_deleted bigint;
	stored boolean := false;
BEGIN
	PERFORM keepblox.durable();
	IF replacing <> '{}' THEN
		-- A loop over a query would get copies of the arrays in which finding an item takes a scan.
		SELECT array_agg(i), array_agg(k.ctid),
			array_agg(keeps[i] OR k.written < this_hour OR k.is_cut = (heads[i] IS NULL)),
			array_agg(k.unspilled + length(bodies[i]) > short_changes), array_agg(k.edited)
		INTO holding, held_places, held_needs_way, held_spills, held_edited
		FROM unnest(replacing) i, LATERAL (
			SELECT ctid, written, value IS NULL AS is_cut, head IS NOT NULL AS edited,
				coalesce(length(last_changes), 0) AS unspilled
			FROM keepblox.keys WHERE store = stores[i] AND name = names[i] AND version = olds[i] FOR UPDATE
		) k;
		FOR j IN 1 .. coalesce(cardinality(holding), 0) LOOP
			w := holding[j];
			places[w] := held_places[j];
			needs_way[w] := held_needs_way[j];
			spills[w] := held_spills[j];
			was_edited[w] := held_edited[j];
		END LOOP;
	END IF;

	-- Only an insert can take a missing key. A row's version tells which write it came from.
	IF creating <> '{}' THEN
		WITH inserted AS (
			INSERT INTO keepblox.keys
			SELECT micros + i, at, stores[i], names[i], causes[i], writers[i], ids[i], attrs[i],
				CASE WHEN length(bodies[i]) <= short_value THEN bodies[i] END
			FROM unnest(creating) i
			ON CONFLICT DO NOTHING RETURNING version - micros AS i, ctid AS place
		) SELECT array_agg(i::integer), array_agg(place) INTO holding, held_places FROM inserted;
		FOR j IN 1 .. coalesce(cardinality(holding), 0) LOOP
			w := holding[j];
			places[w] := held_places[j];
			inserters[slots[w]] := w;
		END LOOP;
		FOREACH w IN ARRAY creating LOOP
			places[w] := places[inserters[slots[w]]];
		END LOOP;
		-- Only now, as an insert may have waited for a delete of its key.
		SELECT max(version) INTO ever_deleted FROM keepblox.deleted;
	END IF;

	FOREACH last IN ARRAY lasts LOOP
		FOR i IN first .. last LOOP
			lands := places[i] IS NOT NULL AND NOT won[slots[i]];
			EXIT WHEN NOT lands;
		END LOOP;
		FOR i IN first .. last LOOP
			EXIT WHEN NOT lands;
			stored := true;
			won[slots[i]] := true;
			versions[i] := CASE WHEN olds[i] = 0 THEN greatest(ever_deleted + 1, micros + i)
				ELSE greatest(olds[i] + 1, micros) END;
			IF needs_way[i] THEN
				places[i] := keepblox.make_way(places[i], heads[i] IS NOT NULL, keeps[i], at, causes[i]);
			END IF;
			IF heads[i] IS NOT NULL THEN
				edits := array_append(edits, i);
				IF spills[i] THEN
					spilling := array_append(spilling, i);
				END IF;
			ELSIF deletes[i] THEN
				DELETE FROM keepblox.keys WHERE ctid = places[i];
				now_deleted := greatest(now_deleted, olds[i]);
			ELSIF length(bodies[i]) > short_value OR was_edited[i] THEN -- more edits are likely to follow
				UPDATE keepblox.keys SET version = versions[i], written = at, cause = causes[i], writer = writers[i],
					user_ids = ids[i], attributes = attrs[i], value = NULL, base_bytes = length(bodies[i]),
					(data, tail) = (SELECT * FROM keepblox.cut(stores[i], names[i], bodies[i])),
					edit_bytes = NULL, data_edited = NULL, head = NULL, last_changes = NULL
				WHERE ctid = places[i];
			ELSIF inserters[slots[i]] IS DISTINCT FROM i OR versions[i] <> micros + i THEN -- or the insert did it all
				uncut := array_append(uncut, i);
			END IF;
		END LOOP;
		first := last + 1;
	END LOOP;

	IF spilling IS NOT NULL THEN
		INSERT INTO keepblox.spilled_changes
		SELECT coalesce(edit_bytes - length(last_changes), 0), store, name, coalesce(last_changes, '') || bodies[i]
		FROM unnest(spilling) i JOIN keepblox.keys k ON k.ctid = places[i];
	END IF;
	IF edits IS NOT NULL THEN
		UPDATE keepblox.keys k SET version = versions[i], written = at, cause = causes[i], writer = writers[i],
			user_ids = ids[i], attributes = attrs[i], head = heads[i],
			edit_bytes = coalesce(edit_bytes, 0) + length(bodies[i]),
			data_edited = CASE WHEN edits_data[i] THEN versions[i] ELSE data_edited END,
			last_changes = CASE WHEN spills[i] THEN '' ELSE coalesce(last_changes, '') || bodies[i] END
		FROM unnest(edits) i WHERE k.ctid = places[i];
	END IF;
	IF uncut IS NOT NULL THEN
		UPDATE keepblox.keys k SET version = versions[i], written = at, cause = causes[i], writer = writers[i],
			user_ids = ids[i], attributes = attrs[i], value = bodies[i], base_bytes = NULL, data = NULL, tail = NULL
		FROM unnest(uncut) i WHERE k.ctid = places[i];
	END IF;
	FOREACH w IN ARRAY creating LOOP
		IF inserters[slots[w]] = w AND NOT won[slots[w]] THEN
			DELETE FROM keepblox.keys WHERE ctid = places[w];
		END IF;
	END LOOP;

	IF now_deleted IS NOT NULL THEN
		INSERT INTO keepblox.deleted VALUES (now_deleted);
	ELSIF NOT stored THEN
		PERFORM keepblox.await_standby();
	END IF;
	RETURN versions;
END $$;


CREATE TABLE keepblox.parts (
    uses integer NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    sum bytea NOT NULL,
    bytes bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', toast.autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.parts ALTER COLUMN store SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.parts ALTER COLUMN store SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.parts ALTER COLUMN name SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.parts ALTER COLUMN name SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.parts ALTER COLUMN sum SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.parts ALTER COLUMN sum SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.parts ALTER COLUMN bytes SET COMPRESSION lz4;


CREATE TABLE keepblox.spilled_changes (
    start integer NOT NULL,
    store bytea NOT NULL,
    name bytea NOT NULL,
    bytes bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', vacuum_truncate='false', toast.autovacuum_vacuum_scale_factor='0.05');
ALTER TABLE ONLY keepblox.spilled_changes ALTER COLUMN store SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.spilled_changes ALTER COLUMN store SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.spilled_changes ALTER COLUMN name SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.spilled_changes ALTER COLUMN name SET COMPRESSION lz4;
ALTER TABLE ONLY keepblox.spilled_changes ALTER COLUMN bytes SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.spilled_changes ALTER COLUMN bytes SET COMPRESSION lz4;


CREATE VIEW keepblox.current_versions WITH (security_invoker='true') AS
 SELECT k.version,
    k.written,
    k.store,
    k.name,
    k.cause,
    k.writer,
    k.user_ids,
    k.attributes,
    (COALESCE(length(k.value), k.base_bytes, 0) + COALESCE(k.edit_bytes, 0)) AS size,
    COALESCE(k.value, (COALESCE(( SELECT p.bytes
           FROM keepblox.parts p
          WHERE ((p.store = k.store) AND (p.name = k.name) AND (p.sum = k.data))), '\x'::bytea) || COALESCE(( SELECT p.bytes
           FROM keepblox.parts p
          WHERE ((p.store = k.store) AND (p.name = k.name) AND (p.sum = k.tail))), '\x'::bytea))) AS base,
        CASE
            WHEN (k.edit_bytes > length(k.last_changes)) THEN (( SELECT string_agg(s.bytes, '\x'::bytea ORDER BY s.start) AS string_agg
               FROM keepblox.spilled_changes s
              WHERE ((s.store = k.store) AND (s.name = k.name))) || k.last_changes)
            ELSE k.last_changes
        END AS changes,
    k.head
   FROM keepblox.keys k;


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


CREATE TABLE keepblox.history_versions (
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
ALTER TABLE ONLY keepblox.history_versions ALTER COLUMN value SET STORAGE MAIN;
ALTER TABLE ONLY keepblox.history_versions ALTER COLUMN value SET COMPRESSION lz4;


CREATE VIEW keepblox.kept_versions WITH (security_invoker='true') AS
 SELECT h.version,
    h.written,
    h.store,
    h.name,
    h.cause,
    h.writer,
    h.user_ids,
    h.attributes,
    (((COALESCE(length(d.bytes), 0) + COALESCE(length(h.value), 0)) + COALESCE(length(t.bytes), 0)) + COALESCE(length(c.bytes), 0)) AS size,
    ((COALESCE(d.bytes, '\x'::bytea) || COALESCE(h.value, '\x'::bytea)) || COALESCE(t.bytes, '\x'::bytea)) AS base,
    c.bytes AS changes,
    l.head
   FROM ((((keepblox.history_versions h
     LEFT JOIN keepblox.history_labels l USING (store, name, version))
     LEFT JOIN keepblox.parts d ON (((d.store = h.store) AND (d.name = h.name) AND (d.sum = l.data))))
     LEFT JOIN keepblox.parts t ON (((t.store = h.store) AND (t.name = h.name) AND (t.sum = l.tail))))
     LEFT JOIN keepblox.parts c ON (((c.store = h.store) AND (c.name = h.name) AND (c.sum = l.changes))));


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


INSERT INTO keepblox.departed VALUES ('2027-01-04 20:58:50.627476+00', '\x706561636566756c2d39613164343132313830633131356230');


INSERT INTO keepblox.fleet VALUES (true, '');


INSERT INTO keepblox.history_labels VALUES (1799096330439253, 1, 1, '\x506c6179657273', '\x706c61696e', '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\xeed4c098da0745145bdfeacfcb15355f5b814cfb74b4af73b844e7269572d59f', 1799096330439253, '\xa7459eabc1549a1982a589bed2ab5b3ba9cc7aaedfc58ffeef95fbb13d65d89a', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2233663939613530642d356131312d343737332d623665302d336161343734376165376165222c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d2c2255736572496473223a5b37375d2c22526f626c6f784d65746144617461223a7b22526567696f6e223a226575227d7d');
INSERT INTO keepblox.history_labels VALUES (1799096330469132, 1, 1, '\x506c6179657273', '\x6c6f6e67', '\xd1ae41b6f2beef72d7acdc1cf6e6803911b16f275260c9ebb63292c96bfd8c6a', '\xdc348764eb12e2f5fae23fa0e9de4fede21940b9581c9756318369dae2f360e0', 1799096330468867, '\x88e27dc68304fa6d24b4b1be6976f1e034376ed0b21fc1ebd2f6a26039a9f3de', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a33332c226f776e6572223a2264366230383062352d353831632d346434342d616239392d363165633030393266383864222c2266656e6365223a5b312c33325d2c2264617461223a33322c22736368656d6156657273696f6e223a312c22747261636b6564223a33337d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.history_labels VALUES (1799096330621935, 2, 2, '\x506c6179657273', '\x656469746564', '\xf86b43d63291d5815fd961d939a5e8bfffcefaa8a18c43f5331a3246c2ae17df', '\xaaf211defc0b43d6e637a90cd09a8092cbf83b0c337efd646564844fe3ab0dfd', NULL, NULL, NULL);


INSERT INTO keepblox.history_versions VALUES ('2027-01-04 20:58:50.443287+00', 1799096330439253, '2027-01-04 20:58:50.439253+00', '\x506c6179657273', '\x706c61696e', '\x72656c65617365', '\x706561636566756c2d39613164343132313830633131356230', '\x5b37375d', '\x7b22526567696f6e223a226575227d', NULL);
INSERT INTO keepblox.history_versions VALUES ('2027-01-04 20:58:50.472814+00', 1799096330469132, '2027-01-04 20:58:50.469132+00', '\x506c6179657273', '\x6c6f6e67', '\x72656c65617365', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, NULL);
INSERT INTO keepblox.history_versions VALUES ('2027-01-04 20:58:50.636057+00', 1799096330621935, '2027-01-04 20:58:50.621934+00', '\x506c6179657273', '\x656469746564', '\x65646974', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, NULL);


INSERT INTO keepblox.keys VALUES (1799096330429180, '2027-01-04 20:58:50.429179+00', '\x6b656570626c6f785f5f73746f726573', '\x506c6179657273', '\x636174616c6f67', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b696e64223a2270726f66696c6573222c227479706573223a5b7b2276657273696f6e223a312c22736368656d61223a227b5c2224736368656d615c223a5c2268747470733a2f2f6a736f6e2d736368656d612e6f72672f64726166742f323032302d31322f736368656d615c222c5c22247265665c223a5c22232f24646566732f506c617965725c222c5c2224646566735c223a7b5c22506c617965725c223a7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c22436f696e735c223a7b5c22247265665c223a5c22232f24646566732f696e7436345c227d2c5c224269675c223a7b5c22247265665c223a5c22232f24646566732f75696e7436345c227d2c5c224974656d735c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22747970655c223a5c2261727261795c222c5c226974656d735c223a7b5c22747970655c223a5c22737472696e675c227d7d5d7d2c5c2249636f6e5c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22247265665c223a5c22232f24646566732f6275666665725c227d5d7d7d2c5c2272657175697265645c223a5b5c22436f696e735c222c5c224269675c222c5c224974656d735c222c5c2249636f6e5c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d2c5c226275666665725c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22616e794f665c223a5b7b5c22247265665c223a5c22232f24646566732f627974655c227d2c7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c226d5c223a7b5c22747970655c223a5c226e756c6c5c227d2c5c22745c223a7b5c22636f6e73745c223a5c226275666665725c227d2c5c226261736536345c223a7b5c22247265665c223a5c22232f24646566732f627974655c227d7d2c5c2272657175697265645c223a5b5c226d5c222c5c22745c222c5c226261736536345c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d5d7d2c5c22627974655c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22747970655c223a5c22737472696e675c222c5c22666f726d61745c223a5c22627974655c227d2c5c22696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d202d3932323333373230333638353437373538303820746f20393232333337323033363835343737353830375c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a2d393232333337323033363835343737353830382c5c226d6178696d756d5c223a393232333337323033363835343737353830377d2c5c2275696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d203020746f2031383434363734343037333730393535313631355c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a302c5c226d6178696d756d5c223a31383434363734343037333730393535313631357d7d7d227d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330431204, '2027-01-04 20:58:50.431203+00', '\x6b656570626c6f785f5f73746f726573', '\x42616e6b73', '\x636174616c6f67', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b696e64223a2273686172656420646f63756d656e7473222c227479706573223a5b7b2276657273696f6e223a302c22736368656d61223a227b5c2224736368656d615c223a5c2268747470733a2f2f6a736f6e2d736368656d612e6f72672f64726166742f323032302d31322f736368656d615c222c5c22247265665c223a5c22232f24646566732f506c617965725c222c5c2224646566735c223a7b5c22506c617965725c223a7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c22436f696e735c223a7b5c22247265665c223a5c22232f24646566732f696e7436345c227d2c5c224269675c223a7b5c22247265665c223a5c22232f24646566732f75696e7436345c227d2c5c224974656d735c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22747970655c223a5c2261727261795c222c5c226974656d735c223a7b5c22747970655c223a5c22737472696e675c227d7d5d7d2c5c2249636f6e5c223a7b5c22616e794f665c223a5b7b5c22747970655c223a5c226e756c6c5c227d2c7b5c22247265665c223a5c22232f24646566732f6275666665725c227d5d7d7d2c5c2272657175697265645c223a5b5c22436f696e735c222c5c224269675c222c5c224974656d735c222c5c2249636f6e5c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d2c5c226275666665725c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22616e794f665c223a5b7b5c22247265665c223a5c22232f24646566732f627974655c227d2c7b5c22747970655c223a5c226f626a6563745c222c5c2270726f706572746965735c223a7b5c226d5c223a7b5c22747970655c223a5c226e756c6c5c227d2c5c22745c223a7b5c22636f6e73745c223a5c226275666665725c227d2c5c226261736536345c223a7b5c22247265665c223a5c22232f24646566732f627974655c227d7d2c5c2272657175697265645c223a5b5c226d5c222c5c22745c222c5c226261736536345c225d2c5c226164646974696f6e616c50726f706572746965735c223a66616c73657d5d7d2c5c22627974655c223a7b5c226465736372697074696f6e5c223a5c22627974657320696e206261736536345c222c5c22747970655c223a5c22737472696e675c222c5c22666f726d61745c223a5c22627974655c227d2c5c22696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d202d3932323333373230333638353437373538303820746f20393232333337323033363835343737353830375c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a2d393232333337323033363835343737353830382c5c226d6178696d756d5c223a393232333337323033363835343737353830377d2c5c2275696e7436345c223a7b5c226465736372697074696f6e5c223a5c22612077686f6c65206e756d6265722066726f6d203020746f2031383434363734343037333730393535313631355c222c5c22747970655c223a5c22696e74656765725c222c5c226d696e696d756d5c223a302c5c226d6178696d756d5c223a31383434363734343037333730393535313631357d7d7d227d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330445809, '2027-01-04 20:58:50.445809+00', '\x506c6179657273', '\x706c61696e', '\x72656c65617365', '\x706561636566756c2d39613164343132313830633131356230', '\x5b37375d', '\x7b22526567696f6e223a226575227d', NULL, 380, 197, 1799096330445809, '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\xeed4c098da0745145bdfeacfcb15355f5b814cfb74b4af73b844e7269572d59f', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a322c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a342c226f776e6572223a2262356338326164372d663531662d343535342d613234332d343834313733623665326166222c2266656e6365223a5b322c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a347d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d2c2255736572496473223a5b37375d2c22526f626c6f784d65746144617461223a7b22526567696f6e223a226575227d7d', '\x7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a32307d2c7b226b223a5b22426967225d2c2276223a31383434363734343037333730393535313631357d2c7b226b223a5b224974656d73225d2c2276223a5b226e756c5c753030303020f09f9880225d7d2c7b226b223a5b2249636f6e225d2c2276223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224150383d227d7d5d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a34307d5d7d');
INSERT INTO keepblox.keys VALUES (1799096330626570, '2027-01-04 20:58:50.62657+00', '\x506c6179657273', '\x7061636b6564', '\x72656c65617365', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, NULL, 1053, 54, 1799096330626570, '\x9dc54106d36dee8731a7435a9b32a0ceb3ff0805028c549a338c860b79ded1b0', '\x226bc255af71ae60f7083c57c419e0afa3eaf576603a10f7b89f43a6377bc134', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a332c226f776e6572223a2236623666316239612d383331332d343862662d613764322d613761383364323435393761222c2266656e6365223a5b312c325d2c2264617461223a322c22736368656d6156657273696f6e223a312c22747261636b6564223a337d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', '\x7b2264223a5b7b226b223a5b224974656d73225d2c2261223a3530302c226e223a302c2276223a5b226974656d2d343939225d7d5d7d');
INSERT INTO keepblox.keys VALUES (1799096330626983, '2027-01-04 20:58:50.626983+00', '\x506c6179657273', '\x6275796572', '\x72656c65617365', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, NULL, 1756, 1382, 1799096330619484, '\x7d47edb809ed7c62e3da15458b52a225e57c945571574ba3e9e765e8211385ad', '\x3fac77ef4919eca103897ea10129aeeb20160a210b3c4e5e1dac2340180de368', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a3232322c226f776e6572223a2238336537376536322d303263612d343061622d383064322d663635633732346231383335222c2266656e6365223a5b312c3232315d2c2264617461223a3232312c22736368656d6156657273696f6e223a312c22747261636b6564223a3232322c226172636869766564223a3131327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', '\x7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3232307d5d2c2272223a7b2261223a5b226f726465722d323139225d7d7d');
INSERT INTO keepblox.keys VALUES (1799096330627256, '2027-01-04 20:58:50.627256+00', '\x506c6179657273', '\x6c6f6e67', '\x72656c65617365', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, NULL, 537, 1558, 1799096330627256, '\xd1ae41b6f2beef72d7acdc1cf6e6803911b16f275260c9ebb63292c96bfd8c6a', '\xdc348764eb12e2f5fae23fa0e9de4fede21940b9581c9756318369dae2f360e0', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a322c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a33352c226f776e6572223a2261633737356234302d346239652d343865322d616262612d326666333937656134626133222c2266656e6365223a5b322c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a33357d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', '\x7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32372c226e223a302c2276223a5b226974656d2d3236225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32382c226e223a302c2276223a5b226974656d2d3237225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32392c226e223a302c2276223a5b226974656d2d3238225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a33302c226e223a302c2276223a5b226974656d2d3239225d7d5d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a327d5d7d');
INSERT INTO keepblox.keys VALUES (1799096330542397, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33353438386565613734303134313134636464376436336265', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d37227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542413, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34306335396336343131356131353737363730636133656230', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3233227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542402, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34336134343937636562313362363836653739366532363933', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3132227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542403, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34396232373662316161646665613763356462363563663238', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3133227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542390, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34613864363230623663363364343037306530383039343063', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d30227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542398, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34663362623438373963386263326532386539383039343266', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d38227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542404, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34663663613336653666653165343438386236346137643437', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3134227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542412, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35313262373934613238643135656335343638363061386561', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3232227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542400, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35353262383531396364663330613965346362333933373064', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3130227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542407, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35613838313639636235353936336532633931363765616536', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3137227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542396, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36386362653131343365623638663437643032373538363365', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d36227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542408, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36393036643465353730393833396464643262613033343535', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3138227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542416, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38663436353161393566306439323030313632303966383938', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3236227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542411, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61366461653536663061353137653037393339326666393435', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3231227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542394, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61656635623932323538326565356139303933653436353231', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d34227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542406, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62303566356462373134333862363834623166313462326639', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3136227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542414, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62383435643863356265626366356438626161636439643230', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3234227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542405, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62383766623531323539393961393737623136636339313438', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3135227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542415, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62653238663363333833356264336566336363613034303837', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3235227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542410, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63343832373636613666343561663262303231373739353939', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3230227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542392, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64343331643465343762613962613134383930383830653032', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d32227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542393, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64613231356166386163613130613332396266343366353039', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d33227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542401, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64616365336262353133383364643063623233353534376564', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3131227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542417, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64663234326164383833373937323965646534346561613234', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3237227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542399, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65316333363139646231363533316562323366303036663335', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d39227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542409, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66313330373965633766643536316463663730383434336338', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3139227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542395, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66376132373638613030323434656564306530656633323761', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d35227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330542391, '2027-01-04 20:58:50.542389+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66623832646463336231633230653831376561366133303631', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d31227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615123, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30353035623036386462663436663131666463653636363162', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313037227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615126, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30366239396566346338313530336663653636646637663330', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313130227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615118, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30393661346433373934626532326433623036643930656531', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313032227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615108, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30663939323663646233363933323762366561646461303038', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3932227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615105, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f31616230363837643737633865333533663230666462376134', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3839227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615124, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33396365613462373339616231393232613163633566336461', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313038227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615115, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34363764663937363566383534626663616532633563656561', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3939227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615104, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34636335323436646363313839386133663832643133633131', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3838227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615103, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35363331393964396565356564323034333063613934313335', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3837227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615114, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36346366636662396438393761653366623634373731353832', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3938227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615125, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36396461343137393932616161303232316538326539616361', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313039227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615102, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f37353030633533376632383064356234333433633136343834', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3836227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615120, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f37613638376132353262626465363735666262663433383166', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313034227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615112, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f37623766396437366562663066343463313165386239393535', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3936227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615109, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38326232313939646532386563666362663732663932643365', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3933227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615101, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38353433393937643362353936313230366637663838633064', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3835227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615117, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f39393738666162333233663936393139396261643439303164', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313031227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615106, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61326261623539353234313739376330306438333435383130', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3930227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565043, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30363233363261633138623035656138353836653739393139', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3332227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565057, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30383364333164333035336466633161386165333533303834', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3436227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565058, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30613736346161336530326530326237373032333733363134', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3437227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565066, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f31353035363962666435333066316261643861363231643635', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3535227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565051, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f32303333626639646535616266393961373238386266326135', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3430227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565064, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f32353231663966636234636134333932323864636333336663', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3533227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565063, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33323162393563376631303331366131386163306363643666', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3532227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565044, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33373036643063643737353834323234643564396439333835', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3333227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565040, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33613835343633313064333663316538383432336234373638', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3239227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565055, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33663930636531656366396534613139633835376662393265', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3434227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565061, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34323566616239626265396239646636353432666361333965', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3530227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565065, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34393766383839303933613436326532616462343737613961', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3534227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565049, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34663930663933663136636332626237346463346531373633', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3338227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565046, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35646531646631623230646166396566623962346563343764', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3335227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565048, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36306363653263323763663463363864623763366635353762', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3337227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565052, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38326561653135333161633335633061393833613562376333', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3431227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565062, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38333239656438353464353838346331353964383461653462', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3531227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565056, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f39316439386337613064666430336262373935303133313064', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3435227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565050, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61633839653563656264333931386435633430663166613733', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3339227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565039, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63346431343239386364303662313739666134336332613235', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3238227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565054, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63626337323036653239633934646534623561396338396633', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3433227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565047, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64316661643234616237656464346637303761633330363433', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3336227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565045, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64333036363833353631316666666631336362616535333864', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3334227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565042, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65353566386139303532333735356132633264303631636439', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3331227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565053, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65633530396236386230363864343430373734376163333463', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3432227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565059, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65663865323866313031666363313362636436636665633835', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3438227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565041, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66366666363766666433353738303035343733393432636566', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3330227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330565060, '2027-01-04 20:58:50.565038+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66373261623437386536636561363239646337613966363566', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3439227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587220, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30353237643936643537313266646630616631666262343031', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3832227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587200, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f30393238636564653431333038633863373737323737643039', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3632227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587206, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f31303934653863313139306134623536623435386563613631', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3638227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587196, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f32336330633966623862396662613938386364633135356565', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3538227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587214, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33626130396631393165343635343666343434383339613962', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3736227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587203, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f33656430303563313463373430306630616536613635633235', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3635227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587212, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f34666532306539366264613562303065353439303063393738', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3734227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587205, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35363837356166323363346362393866363939623335366138', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3637227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587210, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f35396439396133633639383630396462373166363262386462', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3732227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587219, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36343466326134333838643137616138613365356338613539', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3831227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587194, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f36613130376135623739376137306236636362616262663638', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3536227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587197, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38313965323532643037346335393238653461366236626165', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3539227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587217, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f38353832366130396136643261396265623338613462326663', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3739227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587218, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f39303932343538373433623531626164366265626630323137', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3830227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587198, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61333463303235376538313637613564303061323538386164', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3630227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587215, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f61626230663938303231613034616130663163376636376533', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3737227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587221, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62316361333764386664636164363335366563356162386639', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3833227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587208, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62343033313437316539306164336139373163313436643635', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3730227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587202, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63323537663733663361376162396330396637353164633266', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3634227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587211, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63666262366366326436303665373763666439306430663832', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3733227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587201, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64303831613666356430636238383362666537326330336530', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3633227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587195, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64353830363731613137333361336566353739616365336232', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3537227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587207, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65323436383335323965396532386636363762303831313838', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3639227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587204, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65393635396531623637643863653336386661623734353430', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3636227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587213, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65643732613263313137636265356166313734616233386562', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3735227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587199, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65653561663837653834313534646638613231643235313862', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3631227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587216, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65663436613564666664366563633132626437313432376638', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3738227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330587209, '2027-01-04 20:58:50.587193+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66646564313735366261626532313334333737316161346663', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3731227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330655263, '2027-01-04 20:58:50.655263+00', '\x506c61796572735f5f747261646573', '\x3737666531373664343334632d65663435636162612d386633382d343066312d393534652d303336353934353365663339', '\x7472616465', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b227374617465223a22646f6e65222c2270617274696573223a5b7b2273746f7265223a22506c6179657273222c226b6579223a227472616465642d61227d2c7b2273746f7265223a22506c6179657273222c226b6579223a227472616465642d62227d5d2c226174223a313739393039363333307d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330661748, '2027-01-04 20:58:50.661748+00', '\x506c6179657273', '\x7061796572', '\x73617665', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, NULL, 379, 30, 1799096330661748, '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\xf2cd317d142d8b3ce7a88991a679e02cede332c9ca3d7ef62f786dd1d9abb00d', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2263646331343831622d313165392d343662332d626439312d353664636231363730636434225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2263646331343831622d313165392d343662332d626439312d353664636231363730636434222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a322c2265786368616e6765223a22303661306561386465323334222c226f7574626f78223a5b7b226964223a2264383935376132342d333638392d343730362d616235362d666630383763366563323130222c22746f223a7b2273746f7265223a22506c6179657273222c226b6579223a227061796565227d2c22626f6479223a7b22436f696e73223a397d2c2276223a312c2266726f6d56223a317d5d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', '\x7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a2d397d5d7d');
INSERT INTO keepblox.keys VALUES (1799096330615116, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62333731396437653733373965346162326266353338393864', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313030227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615110, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62376261386561313330356239396634646439613937313763', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3934227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615119, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f62386536323239323363393631663931633535306630623130', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313033227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615122, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63343365373238353139613464653839386630363432323563', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313036227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615100, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f63383835316433313238663531386363386435616531343861', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3834227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615127, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64336635666439326564376633663030313838346664653039', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313131227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615107, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64393664613538646162343761613438363430303761336433', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3931227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615113, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f64633236383234616432333937336665356564663635636239', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3937227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615111, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f65643430356561373337666439653066656563326337396432', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d3935227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330615121, '2027-01-04 20:58:50.615099+00', '\x506c61796572735f5f7265636569707473', '\x3664626430663238643064393736353637363862376234652f66393932636364623164376539613065366363633466353137', '\x61726368697665', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b226b6579223a226275796572222c227368656c66223a2272656365697074222c226964223a226f726465722d313035227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330657268, '2027-01-04 20:58:50.657267+00', '\x506c61796572735f5f747261646573', '\x3737666531373664343334632d32363566336335312d623161642d343464372d393736372d386261663634323366663930', '\x7472616465', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b227374617465223a226f70656e222c2270617274696573223a5b7b2273746f7265223a22506c6179657273222c226b6579223a22756e646f6e652d61227d2c7b2273746f7265223a22506c6179657273222c226b6579223a22756e646f6e652d62227d5d2c226174223a313739393039363333307d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330666984, '2027-01-04 20:58:50.666984+00', '\x506c6179657273', '\x6564697473', '\x73617665', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, NULL, 379, 1019, 1799096330666984, '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\x66028deebed0e43a52165087497bff4558fc19ce414f37459e837fc4e9461f0d', '\x7b2244617461223a7b7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2263373265363335642d623331312d346530622d613438622d306536626238363463616363225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2263373265363335642d623331312d346530622d613438622d306536626238363463616363222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', '\x');
INSERT INTO keepblox.keys VALUES (1799096330667646, '2027-01-04 20:58:50.667645+00', '\x506c6179657273', '\x77686f6c65', '\x636c61696d', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a302c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2261643862393262322d383432342d346639652d383761662d346435303461323966303466225d2c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2261643862393262322d383432342d346639652d383761662d346435303461323966303466222c226d656d6f7279223a747275652c22736368656d6156657273696f6e223a312c22747261636b6564223a317d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330637949, '2027-01-04 20:58:50.637949+00', '\x6b656570626c6f785f5f6175646974', '\x6c6f672f376666393962626233653462633034372d38383764386632653736393236376465', '\x6175646974', '\x73616d2d39353239386532353933653735633134', NULL, NULL, '\x7b226174223a22323032372d30312d30345432303a35383a35302e3633335a222c226f70657261746f72223a2273616d222c22777269746572223a2273616d2d39353239386532353933653735633134222c22616374696f6e223a2265646974222c2273746f7265223a22506c6179657273222c22706c61796572223a2252444f41574449374b51414153222c2264657461696c223a2261207061746368206f66203434206279746573222c226f7574636f6d65223a22646f6e65227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330621334, '2027-01-04 20:58:50.621334+00', '\x506c6179657273', '\x6d61696c6564', '\x6d61696c', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b22476c6f62616c55706461746573223a5b332c5b5b312c7b226964223a226c6574746572222c226f6e6365223a747275652c2276223a317d2c7b22436f696e73223a317d5d2c5b322c7b2272656365697074223a226f72646572222c2276223a317d2c7b22436f696e73223a31307d5d2c5b332c7b2277726170706564223a747275652c2274223a22343239366363303036653361222c2276223a317d2c5b3130305d5d5d2c5b5d2c5b5d2c7b22777269746573223a332c226d61726b73223a5b7b2274223a22653362353164316661633632222c226174223a313739393039363333307d2c7b2274223a22636566653733343030623464222c226174223a313739393039363333307d2c7b2274223a22333433326231653038643864222c226174223a313739393039363333307d5d2c22696473223a7b22726563656e74223a5b222363616c6c3a6c6574746572222c2223726563656970743a6f72646572225d7d7d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330624560, '2027-01-04 20:58:50.62456+00', '\x42616e6b73', '\x6775696c64', '\x757064617465', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, NULL, 359, NULL, NULL, '\x5b11ad6626f376eea509c12ed5ff51b8339895d798b81a6f3643db1fad30b244', '\xb556477b44c9ff7f24a224fccc118c5428e55f288d0c8604ba042316384a7494', NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330624996, '2027-01-04 20:58:50.624995+00', '\x506c6179657273', '\x666f726569676e', '\x', '\x', NULL, NULL, '\x7b22676f6c64223a357d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330625249, '2027-01-04 20:58:50.625248+00', '\x506c6179657273', '\x70726f66696c6573746f7265', '\x', '\x', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a332c22506574223a22636174227d2c224d65746144617461223a7b2253657373696f6e4c6f6164436f756e74223a362c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b312c5b5b312c7b22436f696e73223a327d5d5d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330625448, '2027-01-04 20:58:50.625447+00', '\x506c6179657273', '\x626f756e63696e67', '\x', '\x', NULL, NULL, '\x7b22476c6f62616c55706461746573223a5b312c5b5d5d2c224b656570426c6f784f7574626f78223a5b7b226964223a2270617263656c222c22746f223a7b2273746f7265223a22506c6179657273222c226b6579223a22726566756e646564227d2c22626f6479223a7b22436f696e73223a377d2c2272657475726e6564223a747275657d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330626036, '2027-01-04 20:58:50.626035+00', '\x506c61796572735f5f71756172616e74696e65', '\x666f726569676e', '\x71756172616e74696e65', '\x706561636566756c2d39613164343132313830633131356230', NULL, NULL, '\x7b2276616c7565223a7b22676f6c64223a357d2c22776879223a227468652073746f7265642076616c7565206973206e6f7420612070726f66696c652028697420686173206e6f20476c6f62616c5570646174657329222c226174223a313739393039363333302c226a6f624964223a22706561636566756c2d39613164343132313830633131356230227d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330633787, '2027-01-04 20:58:50.633786+00', '\x6b656570626c6f785f5f6175646974', '\x706c617965722f3737623864626465636566623566653033646430326430346435396564656637', '\x6175646974', '\x73616d2d39353239386532353933653735633134', NULL, NULL, '\x5b2252444f41574449374b51414153225d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330634256, '2027-01-04 20:58:50.634255+00', '\x6b656570626c6f785f5f6175646974', '\x6b65792f52444f41574449374b51414153', '\x6175646974', '\x73616d2d39353239386532353933653735633134', NULL, NULL, '\x5b22656469746564225d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330634634, '2027-01-04 20:58:50.634633+00', '\x6b656570626c6f785f5f6175646974', '\x6f662f52444f41574449374b514141532f376666393962626233653462633034372d38383764386632653736393236376465', '\x6175646974', '\x73616d2d39353239386532353933653735633134', NULL, NULL, '\x7b7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330636057, '2027-01-04 20:58:50.636057+00', '\x506c6179657273', '\x656469746564', '\x7061746368', '\x73616d2d39353239386532353933653735633134', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a362c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a322c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2238386564616438632d636461612d343539302d386431332d623332663362343435316538222c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227265636569707473223a5b222363616c6c3a65646974222c222363616c6c3a61326238323733623637353863383739225d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d2c5b5d2c5b5d2c7b22777269746573223a322c226d61726b73223a5b7b2274223a22326635306235376435383962222c226174223a313739393039363333307d2c7b2274223a22383461373137383437353063222c226174223a313739393039363333307d5d7d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330653186, '2027-01-04 20:58:50.653186+00', '\x506c6179657273', '\x7472616465642d61', '\x7472616465', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a2d342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2263356532623532302d346334632d343133322d613136372d326231303336643537376232225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2263356532623532302d346334632d343133322d613136372d326231303336643537376232222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223737666531373664343334632d65663435636162612d386633382d343066312d393534652d303336353934353365663339222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a747261646564222c22616d6f6e67223a222374726164653a3238363962313361396464323964663037303564313662643733333837323534227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330654795, '2027-01-04 20:58:50.654795+00', '\x506c6179657273', '\x7472616465642d62', '\x7472616465', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2231656338373331362d323430642d343461642d626465312d313537313861353365363366225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2231656338373331362d323430642d343461642d626465312d313537313861353365363366222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223737666531373664343334632d65663435636162612d386633382d343066312d393534652d303336353934353365663339222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a747261646564222c22616d6f6e67223a222374726164653a3238363962313361396464323964663037303564313662643733333837323534227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330657679, '2027-01-04 20:58:50.657679+00', '\x506c6179657273', '\x756e646f6e652d61', '\x7472616465', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a2d342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2235643637663235372d373635362d343536352d396430362d383436343835383435343264225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2235643637663235372d373635362d343536352d396430362d383436343835383435343264222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223737666531373664343334632d32363566336335312d623161642d343464372d393736372d386261663634323366663930222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a756e646f6e65222c22616d6f6e67223a222374726164653a3630393439633432336236356664366266633439663832373562306234313433227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO keepblox.keys VALUES (1799096330657865, '2027-01-04 20:58:50.657865+00', '\x506c6179657273', '\x756e646f6e652d62', '\x7472616465', '\x637261736865642d61323662663762396330336334366632', NULL, NULL, '\x7b2244617461223a7b22436f696e73223a342c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2237626162383836632d653836612d346534612d613634612d353364653134643162326537225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2237626162383836632d653836612d346534612d613634612d353364653134643162326537222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a322c227472616465223a7b226964223a223737666531373664343334632d32363566336335312d623161642d343464372d393736372d386261663634323366663930222c22696e223a22506c6179657273222c2263223a312c22756e646f223a5b7b226b223a5b22436f696e73225d2c2276223a307d5d2c2272656365697074223a222363616c6c3a756e646f6e65222c22616d6f6e67223a222374726164653a3630393439633432336236356664366266633439663832373562306234313433227d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d', NULL, NULL, NULL, NULL, NULL, NULL, NULL);


INSERT INTO keepblox.messages VALUES ('1233', '2027-01-04 20:58:50.620608+00', 'keepblox_eb31443efe8cb42da419b3639864c075', 'e30=');
INSERT INTO keepblox.messages VALUES ('1234', '2027-01-04 20:58:50.621279+00', 'keepblox_eb31443efe8cb42da419b3639864c075', 'e30=');
INSERT INTO keepblox.messages VALUES ('1236', '2027-01-04 20:58:50.62157+00', 'keepblox_eb31443efe8cb42da419b3639864c075', 'e30=');
INSERT INTO keepblox.messages VALUES ('1240', '2027-01-04 20:58:50.623313+00', 'keepblox_fba12cbf4a1688baaa54083a26e803b8', 'e30=');
INSERT INTO keepblox.messages VALUES ('1243', '2027-01-04 20:58:50.624954+00', 'keepblox_fba12cbf4a1688baaa54083a26e803b8', 'e30=');


INSERT INTO keepblox.migrations VALUES (1);
INSERT INTO keepblox.migrations VALUES (2);
INSERT INTO keepblox.migrations VALUES (3);
INSERT INTO keepblox.migrations VALUES (4);


INSERT INTO keepblox.parts VALUES (2, '\x506c6179657273', '\x706c61696e', '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\x7b2244617461223a7b22436f696e73223a302c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (2, '\x506c6179657273', '\x706c61696e', '\xeed4c098da0745145bdfeacfcb15355f5b814cfb74b4af73b844e7269572d59f', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22706561636566756c2d39613164343132313830633131356230222c2233663939613530642d356131312d343737332d623665302d336161343734376165376165225d2c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2233663939613530642d356131312d343737332d623665302d336161343734376165376165222c226d656d6f7279223a747275652c22736368656d6156657273696f6e223a312c22747261636b6564223a317d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x706c61696e', '\xa7459eabc1549a1982a589bed2ab5b3ba9cc7aaedfc58ffeef95fbb13d65d89a', '\x7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a32307d2c7b226b223a5b22426967225d2c2276223a31383434363734343037333730393535313631357d2c7b226b223a5b224974656d73225d2c2276223a5b226e756c5c753030303020f09f9880225d7d2c7b226b223a5b2249636f6e225d2c2276223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224150383d227d7d5d7d');
INSERT INTO keepblox.parts VALUES (2, '\x506c6179657273', '\x6c6f6e67', '\xd1ae41b6f2beef72d7acdc1cf6e6803911b16f275260c9ebb63292c96bfd8c6a', '\x7b2244617461223a7b225f5f4b656570426c6f78223a227a73746431222c227a223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224b4c55762f57534c486b304341454a45447865517352494161534958736c3371387a5162733059636b6234685a6c4d4d457a452b724166434e734f63422f61635a3961644775714c4865564d365332397158586c4a446f414553665232304b734741594341486b653135766f6e57556e30623131227d7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (2, '\x506c6179657273', '\x6c6f6e67', '\xdc348764eb12e2f5fae23fa0e9de4fede21940b9581c9756318369dae2f360e0', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22706561636566756c2d39613164343132313830633131356230222c2264366230383062352d353831632d346434342d616239392d363165633030393266383864225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2264366230383062352d353831632d346434342d616239392d363165633030393266383864222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x6c6f6e67', '\x88e27dc68304fa6d24b4b1be6976f1e034376ed0b21fc1ebd2f6a26039a9f3de', '\x7b2264223a5b7b226b223a5b224974656d73225d2c2276223a5b226974656d2d30225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a322c226e223a302c2276223a5b226974656d2d31225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a332c226e223a302c2276223a5b226974656d2d32225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a342c226e223a302c2276223a5b226974656d2d33225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a352c226e223a302c2276223a5b226974656d2d34225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a362c226e223a302c2276223a5b226974656d2d35225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a372c226e223a302c2276223a5b226974656d2d36225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a382c226e223a302c2276223a5b226974656d2d37225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a392c226e223a302c2276223a5b226974656d2d38225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31302c226e223a302c2276223a5b226974656d2d39225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31312c226e223a302c2276223a5b226974656d2d3130225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31322c226e223a302c2276223a5b226974656d2d3131225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31332c226e223a302c2276223a5b226974656d2d3132225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31342c226e223a302c2276223a5b226974656d2d3133225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31352c226e223a302c2276223a5b226974656d2d3134225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31362c226e223a302c2276223a5b226974656d2d3135225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31372c226e223a302c2276223a5b226974656d2d3136225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31382c226e223a302c2276223a5b226974656d2d3137225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31392c226e223a302c2276223a5b226974656d2d3138225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32302c226e223a302c2276223a5b226974656d2d3139225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32312c226e223a302c2276223a5b226974656d2d3230225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32322c226e223a302c2276223a5b226974656d2d3231225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32332c226e223a302c2276223a5b226974656d2d3232225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32342c226e223a302c2276223a5b226974656d2d3233225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32352c226e223a302c2276223a5b226974656d2d3234225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32362c226e223a302c2276223a5b226974656d2d3235225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32372c226e223a302c2276223a5b226974656d2d3236225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32382c226e223a302c2276223a5b226974656d2d3237225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32392c226e223a302c2276223a5b226974656d2d3238225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a33302c226e223a302c2276223a5b226974656d2d3239225d7d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x7061636b6564', '\x9dc54106d36dee8731a7435a9b32a0ceb3ff0805028c549a338c860b79ded1b0', '\x7b2244617461223a7b225f5f4b656570426c6f78223a227a73746431222c227a223a7b226d223a6e756c6c2c2274223a22627566666572222c22626173653634223a224b4c55762f5751734647554f414f4b6c554271414f57494457694d4b387052564167464b79706f573262315453696b4f7841535a446730494341734d784d46494d4267344467574833643364335a325a6d5a6d5a5756565656565556455245524564484d7a4d7a4d7a502f2f2f322f62746d3233626475324a456d53704677756c38766c63726c63666e64336433646e5a6d5a6d5a6c5a565656565652555245524551304d7a4d7a4d2f502f2f2f2f62746d3362626475324c556d534a436b57693856697356677346742f64336433646d5a6d5a6d5a6c565656565656524552455245527a637a4d7a4d7a382f2f2f2f746d336264747532625575534a456c4b70564b7056437156537156336433643364325a6d5a6d5a6d56565656565656455245524552444d7a4d7a4d7a2f2f2f2f7632336274743232626475534a456d53517146514b42514b68554c68576448637064785a3064796c32466e52334b5855576448637064425a3064796c7a466e52334b583872476a75556e78574e48637050537561757853654663316441697753446356784f4152676b57676f44674c456f6242494e41614f6779434f41305841635244456f6342514a41676344414742386167526f462f2f482f4572616848634150313062393239642f6663725a5374546e577155797537612b2f6576567633726d53725535336171637275334c7433373971394b396e713145353171724a62392b37644f33637676726771345971393165705772713155746e4a72706171565379735646576856645947737169375171756f43725570646f465856425670565856437271677530717270417133545157774141417241412f6f412f45456e672f774d4f42504f33227d7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x7061636b6564', '\x226bc255af71ae60f7083c57c419e0afa3eaf576603a10f7b89f43a6377bc134', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22706561636566756c2d39613164343132313830633131356230222c2236623666316239612d383331332d343862662d613764322d613761383364323435393761225d2c224b656570426c6f78223a7b226c65617365223a322c226f776e6572223a2236623666316239612d383331332d343862662d613764322d613761383364323435393761222c226d656d6f7279223a747275652c2266656e6365223a5b312c315d2c2264617461223a312c22736368656d6156657273696f6e223a312c22747261636b6564223a327d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x6275796572', '\x7d47edb809ed7c62e3da15458b52a225e57c945571574ba3e9e765e8211385ad', '\x7b2244617461223a7b22436f696e73223a3139352c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x6275796572', '\x3fac77ef4919eca103897ea10129aeeb20160a210b3c4e5e1dac2340180de368', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22706561636566756c2d39613164343132313830633131356230222c2238336537376536322d303263612d343061622d383064322d663635633732346231383335225d2c224b656570426c6f78223a7b226c65617365223a3139362c226f776e6572223a2238336537376536322d303263612d343061622d383064322d663635633732346231383335222c226d656d6f7279223a747275652c2266656e6365223a5b312c3139355d2c2264617461223a3139352c22736368656d6156657273696f6e223a312c22747261636b6564223a3139362c227265636569707473223a5b226f726465722d3834222c226f726465722d3835222c226f726465722d3836222c226f726465722d3837222c226f726465722d3838222c226f726465722d3839222c226f726465722d3930222c226f726465722d3931222c226f726465722d3932222c226f726465722d3933222c226f726465722d3934222c226f726465722d3935222c226f726465722d3936222c226f726465722d3937222c226f726465722d3938222c226f726465722d3939222c226f726465722d313030222c226f726465722d313031222c226f726465722d313032222c226f726465722d313033222c226f726465722d313034222c226f726465722d313035222c226f726465722d313036222c226f726465722d313037222c226f726465722d313038222c226f726465722d313039222c226f726465722d313130222c226f726465722d313131222c226f726465722d313132222c226f726465722d313133222c226f726465722d313134222c226f726465722d313135222c226f726465722d313136222c226f726465722d313137222c226f726465722d313138222c226f726465722d313139222c226f726465722d313230222c226f726465722d313231222c226f726465722d313232222c226f726465722d313233222c226f726465722d313234222c226f726465722d313235222c226f726465722d313236222c226f726465722d313237222c226f726465722d313238222c226f726465722d313239222c226f726465722d313330222c226f726465722d313331222c226f726465722d313332222c226f726465722d313333222c226f726465722d313334222c226f726465722d313335222c226f726465722d313336222c226f726465722d313337222c226f726465722d313338222c226f726465722d313339222c226f726465722d313430222c226f726465722d313431222c226f726465722d313432222c226f726465722d313433222c226f726465722d313434222c226f726465722d313435222c226f726465722d313436222c226f726465722d313437222c226f726465722d313438222c226f726465722d313439222c226f726465722d313530222c226f726465722d313531222c226f726465722d313532222c226f726465722d313533222c226f726465722d313534222c226f726465722d313535222c226f726465722d313536222c226f726465722d313537222c226f726465722d313538222c226f726465722d313539222c226f726465722d313630222c226f726465722d313631222c226f726465722d313632222c226f726465722d313633222c226f726465722d313634222c226f726465722d313635222c226f726465722d313636222c226f726465722d313637222c226f726465722d313638222c226f726465722d313639222c226f726465722d313730222c226f726465722d313731222c226f726465722d313732222c226f726465722d313733222c226f726465722d313734222c226f726465722d313735222c226f726465722d313736222c226f726465722d313737222c226f726465722d313738222c226f726465722d313739222c226f726465722d313830222c226f726465722d313831222c226f726465722d313832222c226f726465722d313833222c226f726465722d313834222c226f726465722d313835222c226f726465722d313836222c226f726465722d313837222c226f726465722d313838222c226f726465722d313839222c226f726465722d313930222c226f726465722d313931222c226f726465722d313932222c226f726465722d313933222c226f726465722d313934225d2c226172636869766564223a38347d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x42616e6b73', '\x6775696c64', '\x5b11ad6626f376eea509c12ed5ff51b8339895d798b81a6f3643db1fad30b244', '\x7b2244617461223a7b22436f696e73223a392c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (1, '\x42616e6b73', '\x6775696c64', '\xb556477b44c9ff7f24a224fccc118c5428e55f288d0c8604ba042316384a7494', '\x2253657373696f6e4c6f6164436f756e74223a302c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a302c2265786368616e6765223a22313430626564626639633366222c227265636569707473223a5b222363616c6c3a757064617465225d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b312c5b5d2c5b5d2c5b5d2c7b22777269746573223a322c226d61726b73223a5b7b2274223a22393734323131343131633461222c226174223a313739393039363333307d2c7b2274223a22366261353031333335333333222c226174223a313739393039363333307d5d7d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x656469746564', '\xf86b43d63291d5815fd961d939a5e8bfffcefaa8a18c43f5331a3246c2ae17df', '\x7b2244617461223a7b22436f696e73223a352c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x656469746564', '\xaaf211defc0b43d6e637a90cd09a8092cbf83b0c337efd646564844fe3ab0dfd', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2265616434316238352d646365372d343934312d393565372d646539313536353934346639222c22736368656d6156657273696f6e223a312c22747261636b6564223a312c227265636569707473223a5b222363616c6c3a65646974225d7d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d2c5b5d2c5b5d2c7b22777269746573223a312c226d61726b73223a5b7b2274223a22326635306235376435383962222c226174223a313739393039363333307d5d7d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x7061796572', '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\x7b2244617461223a7b22436f696e73223a302c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x7061796572', '\xf2cd317d142d8b3ce7a88991a679e02cede332c9ca3d7ef62f786dd1d9abb00d', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2263646331343831622d313165392d343662332d626439312d353664636231363730636434225d2c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2263646331343831622d313165392d343662332d626439312d353664636231363730636434222c226d656d6f7279223a747275652c22736368656d6156657273696f6e223a312c22747261636b6564223a317d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x6564697473', '\x7752b8c4586d8a93d443ce2611e55e5b422fc106d7d56c542206e97c6fe4f30a', '\x7b2244617461223a7b22436f696e73223a302c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c224d65746144617461223a7b2250726f66696c6543726561746554696d65223a313739393039363333302c');
INSERT INTO keepblox.parts VALUES (1, '\x506c6179657273', '\x6564697473', '\x66028deebed0e43a52165087497bff4558fc19ce414f37459e837fc4e9461f0d', '\x2253657373696f6e4c6f6164436f756e74223a312c224c617374557064617465223a313739393039363333302c2241637469766553657373696f6e223a5b302c22637261736865642d61323662663762396330336334366632222c2263373265363335642d623331312d346530622d613438622d306536626238363463616363225d2c224b656570426c6f78223a7b226c65617365223a312c226f776e6572223a2263373265363335642d623331312d346530622d613438622d306536626238363463616363222c226d656d6f7279223a747275652c22736368656d6156657273696f6e223a312c22747261636b6564223a317d2c224d65746154616773223a5b5d7d2c22476c6f62616c55706461746573223a5b302c5b5d5d7d');


INSERT INTO keepblox.scores VALUES (40, '\x506c61796572735f5f72696368', '\x706c61696e');


INSERT INTO keepblox.servers OVERRIDING SYSTEM VALUE VALUES (8646374092645864009, 2496485088180419057, '2027-01-04 20:58:52.09397+00', 500000000, 9069861076102311483, 1289, 5, '\x637261736865642d61323662663762396330336334366632');


INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 499, '\x07506c6179657273057061796572027b7d');
INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 1122, '\x07506c617965727308756e646f6e652d61027b7d');
INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 698, '\x07506c617965727308756e646f6e652d62027b7d');
INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 2073, '\x07506c617965727305656469747395017b2270223a5b7b226b223a5b22436f696e73225d2c2276223a31327d2c7b226b223a5b224974656d73225d2c2261223a3130312c226e223a302c2276223a5b226974656d2d313030225d7d5d2c2267223a2263373265363335642d623331312d346530622d613438622d306536626238363463616363222c2263223a312c2271223a312c2276223a312c2262223a2223312e30227d');
INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 2257, '\x07506c6179657273087472616465642d61b9017b2267223a2263356532623532302d346334632d343133322d613136372d326231303336643537376232222c2263223a312c2271223a312c2276223a312c2262223a2223312e30222c2277223a7b2273223a322c2262223a2223322e30227d2c227263223a5b222363616c6c3a747261646564222c222374726164653a3238363962313361396464323964663037303564313662643733333837323534225d2c226f223a7b2278223a22376664643532343061353438227d7d');
INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 2427, '\x07506c6179657273087472616465642d62b9017b2267223a2231656338373331362d323430642d343461642d626465312d313537313861353365363366222c2263223a312c2271223a312c2276223a312c2262223a2223312e30222c2277223a7b2273223a322c2262223a2223322e30227d2c227263223a5b222363616c6c3a747261646564222c222374726164653a3238363962313361396464323964663037303564313662643733333837323534225d2c226f223a7b2278223a22376664643532343061353438227d7d');
INSERT INTO keepblox.snapshot_pages VALUES (8646374092645864009, 2112, '\x07506c61796572730577686f6c65707b2264223a7b22436f696e73223a31312c22426967223a302c224974656d73223a6e756c6c2c2249636f6e223a6e756c6c7d2c2267223a2261643862393262322d383432342d346639652d383761662d346435303461323966303466222c2263223a312c2271223a332c2276223a317d');


INSERT INTO keepblox.spilled_changes VALUES (0, '\x506c6179657273', '\x6c6f6e67', '\x7b2264223a5b7b226b223a5b224974656d73225d2c2276223a5b226974656d2d30225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a322c226e223a302c2276223a5b226974656d2d31225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a332c226e223a302c2276223a5b226974656d2d32225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a342c226e223a302c2276223a5b226974656d2d33225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a352c226e223a302c2276223a5b226974656d2d34225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a362c226e223a302c2276223a5b226974656d2d35225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a372c226e223a302c2276223a5b226974656d2d36225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a382c226e223a302c2276223a5b226974656d2d37225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a392c226e223a302c2276223a5b226974656d2d38225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31302c226e223a302c2276223a5b226974656d2d39225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31312c226e223a302c2276223a5b226974656d2d3130225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31322c226e223a302c2276223a5b226974656d2d3131225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31332c226e223a302c2276223a5b226974656d2d3132225d7d5d7d');
INSERT INTO keepblox.spilled_changes VALUES (645, '\x506c6179657273', '\x6c6f6e67', '\x7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31342c226e223a302c2276223a5b226974656d2d3133225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31352c226e223a302c2276223a5b226974656d2d3134225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31362c226e223a302c2276223a5b226974656d2d3135225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31372c226e223a302c2276223a5b226974656d2d3136225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31382c226e223a302c2276223a5b226974656d2d3137225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a31392c226e223a302c2276223a5b226974656d2d3138225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32302c226e223a302c2276223a5b226974656d2d3139225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32312c226e223a302c2276223a5b226974656d2d3230225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32322c226e223a302c2276223a5b226974656d2d3231225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32332c226e223a302c2276223a5b226974656d2d3232225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32342c226e223a302c2276223a5b226974656d2d3233225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32352c226e223a302c2276223a5b226974656d2d3234225d7d5d7d7b2264223a5b7b226b223a5b224974656d73225d2c2261223a32362c226e223a302c2276223a5b226974656d2d3235225d7d5d7d');
INSERT INTO keepblox.spilled_changes VALUES (0, '\x506c6179657273', '\x6275796572', '\x7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3139367d5d2c2272223a7b2261223a5b226f726465722d313935225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3139377d5d2c2272223a7b2261223a5b226f726465722d313936225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3139387d5d2c2272223a7b2261223a5b226f726465722d313937225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3139397d5d2c2272223a7b2261223a5b226f726465722d313938225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230307d5d2c2272223a7b2261223a5b226f726465722d313939225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230317d5d2c2272223a7b2261223a5b226f726465722d323030225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230327d5d2c2272223a7b2261223a5b226f726465722d323031225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230337d5d2c2272223a7b2261223a5b226f726465722d323032225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230347d5d2c2272223a7b2261223a5b226f726465722d323033225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230357d5d2c2272223a7b2261223a5b226f726465722d323034225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230367d5d2c2272223a7b2261223a5b226f726465722d323035225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230377d5d2c2272223a7b2261223a5b226f726465722d323036225d7d7d');
INSERT INTO keepblox.spilled_changes VALUES (660, '\x506c6179657273', '\x6275796572', '\x7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230387d5d2c2272223a7b2261223a5b226f726465722d323037225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3230397d5d2c2272223a7b2261223a5b226f726465722d323038225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231307d5d2c2272223a7b2261223a5b226f726465722d323039225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231317d5d2c2272223a7b2261223a5b226f726465722d323130225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231327d5d2c2272223a7b2261223a5b226f726465722d323131225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231337d5d2c2272223a7b2278223a32382c2261223a5b226f726465722d323132225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231347d5d2c2272223a7b2261223a5b226f726465722d323133225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231357d5d2c2272223a7b2261223a5b226f726465722d323134225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231367d5d2c2272223a7b2261223a5b226f726465722d323135225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231377d5d2c2272223a7b2261223a5b226f726465722d323136225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231387d5d2c2272223a7b2261223a5b226f726465722d323137225d7d7d7b2264223a5b7b226b223a5b22436f696e73225d2c2276223a3231397d5d2c2272223a7b2261223a5b226f726465722d323138225d7d7d');
INSERT INTO keepblox.spilled_changes VALUES (0, '\x506c6179657273', '\x6564697473', '\x7b2264223a5b7b226b223a5b224974656d73225d2c2276223a5b226974656d2d30222c226974656d2d31222c226974656d2d32222c226974656d2d33222c226974656d2d34222c226974656d2d35222c226974656d2d36222c226974656d2d37222c226974656d2d38222c226974656d2d39222c226974656d2d3130222c226974656d2d3131222c226974656d2d3132222c226974656d2d3133222c226974656d2d3134222c226974656d2d3135222c226974656d2d3136222c226974656d2d3137222c226974656d2d3138222c226974656d2d3139222c226974656d2d3230222c226974656d2d3231222c226974656d2d3232222c226974656d2d3233222c226974656d2d3234222c226974656d2d3235222c226974656d2d3236222c226974656d2d3237222c226974656d2d3238222c226974656d2d3239222c226974656d2d3330222c226974656d2d3331222c226974656d2d3332222c226974656d2d3333222c226974656d2d3334222c226974656d2d3335222c226974656d2d3336222c226974656d2d3337222c226974656d2d3338222c226974656d2d3339222c226974656d2d3430222c226974656d2d3431222c226974656d2d3432222c226974656d2d3433222c226974656d2d3434222c226974656d2d3435222c226974656d2d3436222c226974656d2d3437222c226974656d2d3438222c226974656d2d3439222c226974656d2d3530222c226974656d2d3531222c226974656d2d3532222c226974656d2d3533222c226974656d2d3534222c226974656d2d3535222c226974656d2d3536222c226974656d2d3537222c226974656d2d3538222c226974656d2d3539222c226974656d2d3630222c226974656d2d3631222c226974656d2d3632222c226974656d2d3633222c226974656d2d3634222c226974656d2d3635222c226974656d2d3636222c226974656d2d3637222c226974656d2d3638222c226974656d2d3639222c226974656d2d3730222c226974656d2d3731222c226974656d2d3732222c226974656d2d3733222c226974656d2d3734222c226974656d2d3735222c226974656d2d3736222c226974656d2d3737222c226974656d2d3738222c226974656d2d3739222c226974656d2d3830222c226974656d2d3831222c226974656d2d3832222c226974656d2d3833222c226974656d2d3834222c226974656d2d3835222c226974656d2d3836222c226974656d2d3837222c226974656d2d3838222c226974656d2d3839222c226974656d2d3930222c226974656d2d3931222c226974656d2d3932222c226974656d2d3933222c226974656d2d3934222c226974656d2d3935222c226974656d2d3936222c226974656d2d3937222c226974656d2d3938222c226974656d2d3939225d7d5d7d');


SELECT pg_catalog.setval('keepblox.notices_id_seq', 1, false);


SELECT pg_catalog.setval('keepblox.servers_id_seq', 1, false);


ALTER TABLE ONLY keepblox.departed
    ADD CONSTRAINT departed_pkey PRIMARY KEY (name);


ALTER TABLE ONLY keepblox.fleet
    ADD CONSTRAINT fleet_pkey PRIMARY KEY (single);


ALTER TABLE ONLY keepblox.history_labels
    ADD CONSTRAINT history_labels_pkey PRIMARY KEY (store, name, version);


ALTER TABLE ONLY keepblox.parts
    ADD CONSTRAINT history_parts_pkey PRIMARY KEY (store, name, sum);


ALTER TABLE ONLY keepblox.history_versions
    ADD CONSTRAINT history_pkey PRIMARY KEY (store, name, version);


ALTER TABLE ONLY keepblox.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


ALTER TABLE ONLY keepblox.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (server, id);


ALTER TABLE ONLY keepblox.keys
    ADD CONSTRAINT records_pkey PRIMARY KEY (store, name);


ALTER TABLE ONLY keepblox.scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (board, name);


ALTER TABLE ONLY keepblox.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (name);


ALTER TABLE ONLY keepblox.snapshot_pages
    ADD CONSTRAINT snapshot_pages_pkey PRIMARY KEY (server, page);


ALTER TABLE ONLY keepblox.spilled_changes
    ADD CONSTRAINT spilled_changes_pkey PRIMARY KEY (store, name, start);


CREATE INDEX deleted_version_idx ON keepblox.deleted USING btree (version);


CREATE INDEX history_labels_store_name_idx ON keepblox.history_labels USING btree (store, name) WHERE (shelf < 3);


CREATE INDEX history_replaced_idx ON keepblox.history_versions USING btree (replaced);


CREATE INDEX messages_sent_in_idx ON keepblox.messages USING btree (sent_in);


CREATE INDEX scores_board_value_name_idx ON keepblox.scores USING btree (board, value, name);


CREATE TRIGGER drop_label AFTER DELETE ON keepblox.history_versions FOR EACH ROW EXECUTE FUNCTION keepblox.drop_label();


