-- The history may be terabytes long, so this rewrites no row.

-- The Go package retention explains labels, shelves and parts. A version's value is its data, then
-- history.value, then its tail. One from before this schema has no label, and is whole in history.value.
CREATE TABLE keepblox.history_labels (
	version bigint NOT NULL,
	shelf   smallint NOT NULL,
	next    smallint NOT NULL,
	store   bytea NOT NULL,
	name    bytea NOT NULL,
	data    bytea, -- the sums of its parts, or null for an empty one
	tail    bytea,
	PRIMARY KEY (store, name, version)
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX ON keepblox.history_labels (store, name) WHERE shelf < 3; -- all but the hourly

CREATE TABLE keepblox.history_parts (
	uses  integer NOT NULL, -- how often labels name it
	store bytea NOT NULL,
	name  bytea NOT NULL,
	sum   bytea NOT NULL,
	bytes bytea NOT NULL,
	PRIMARY KEY (store, name, sum)
) WITH (autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05);
ALTER TABLE keepblox.history_parts ALTER bytes SET STORAGE MAIN;

DO $$
DECLARE
	privilege text; grantee text;
BEGIN
	BEGIN
		ALTER TABLE keepblox.history_parts ALTER bytes SET COMPRESSION lz4;
	EXCEPTION WHEN feature_not_supported THEN -- a build without lz4 has a slower method
	END;
	-- A running server may have another role, whose next save would fail without these.
	FOR privilege, grantee IN
		SELECT a.privilege_type, CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
		FROM pg_class c, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) a
		WHERE c.oid = 'keepblox.records'::regclass
	LOOP
		EXECUTE format('GRANT %s ON keepblox.history_labels, keepblox.history_parts TO %s', privilege, grantee);
	END LOOP;
END $$;

-- Stores a part unless the key has it already, and returns its sum.
CREATE FUNCTION keepblox.use_part(s bytea, n bytea, part bytea) RETURNS bytea LANGUAGE plpgsql AS $$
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

CREATE FUNCTION keepblox.drop_label() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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
CREATE TRIGGER drop_label AFTER DELETE ON keepblox.history FOR EACH ROW EXECUTE FUNCTION keepblox.drop_label();

-- How many of a value's bytes are its data: those before the last mention of the load count, or all.
-- PostgreSQL can only search forwards, so this halves the range in which that mention may start.
CREATE FUNCTION keepblox.data_length(value bytea) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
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

-- Copies a key's current version to the history, and drops the versions that it pushes out. The
-- caller has locked the record. The rules are those of the Go package retention.
CREATE FUNCTION keepblox.archive(s bytea, n bytea, at timestamptz, last_of_its_hour boolean, replaced_by bytea)
RETURNS void LANGUAGE plpgsql AS $$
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

-- Returns each write's new version, or 0 for a conflict. Keys must come in order,
-- so that two batches cannot deadlock. Versions follow the clock where they can,
-- so that those lost by restoring a backup do not come again.
CREATE OR REPLACE FUNCTION keepblox.save(stores bytea[], names bytea[], olds bigint[], keeps boolean[], deletes boolean[],
	causes bytea[], writers bytea[], ids bytea[], attrs bytea[], ends integer[], vals bytea) RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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

-- Logical replication copies rows to another cluster, but neither the sequences nor the count of
-- transactions. The functions below rely on neither, and leave the two identity columns' sequences unused.

-- A server's id is a hash of its name.
CREATE OR REPLACE FUNCTION keepblox.beat(who bytea, new_seq numeric, whole boolean, on_stamp bigint, new_stamp bigint,
	new_interval bigint, own_lock bigint, ids bigint[], pages bytea[],
	OUT found_seq numeric, OUT found_stamp bigint, OUT has_left boolean, OUT locked boolean, OUT bodies bytea[])
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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

-- A beat's transaction id means nothing in another cluster. So unless that transaction wrote the row
-- here, it is given as 1, which is earlier than any other.
CREATE OR REPLACE FUNCTION keepblox.look(names bytea[], ids bigint[], own_lock bigint)
RETURNS TABLE (name bytea, seq numeric, stamp bigint, age bigint, interval_ns bigint, has_left boolean,
	lock_key bigint, locked_in bigint, held boolean, judge_held boolean, pages bytea[])
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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

-- Ids put a server's notices in order. They follow the clock, so two calls seldom pick the same one.
CREATE OR REPLACE FUNCTION keepblox.notify(names bytea[], bodies bytea[], most integer) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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
