-- A write may now be an edit, which a process of an earlier release would not see. Such a process may
-- only be frozen, so each of its statements must fail from here on. Hence the new names.
-- The tables may be terabytes long, so this rewrites no row.
ALTER TABLE keepblox.records RENAME TO keys;
ALTER TABLE keepblox.history RENAME TO history_versions;
ALTER TABLE keepblox.history_parts RENAME TO parts;
ALTER FUNCTION keepblox.writable RENAME TO on_primary;
ALTER FUNCTION keepblox.barrier RENAME TO await_standby;
ALTER FUNCTION keepblox.set_scores RENAME TO store_scores;
ALTER FUNCTION keepblox.beat RENAME TO store_beat;
ALTER FUNCTION keepblox.replace_page RENAME TO swap_page;
ALTER FUNCTION keepblox.leave RENAME TO mark_departed;
ALTER FUNCTION keepblox.retire RENAME TO retire_server;
ALTER FUNCTION keepblox.notify RENAME TO add_notices;
ALTER FUNCTION keepblox.publish RENAME TO send_messages;
ALTER FUNCTION keepblox.look RENAME TO look_at;
DROP FUNCTION keepblox.get, keepblox.save, keepblox.archive;

-- A key's base is the value that was last written whole. A short one that has no edits is in the
-- column value, as is any from before this schema. Otherwise that is null, and the base is cut into
-- two parts, which the key shares with its kept versions. So an edit rewrites only a narrow row.
ALTER TABLE keepblox.keys
	ADD base_bytes   integer, -- of a base that is cut
	ADD edit_bytes   integer, -- of all changes since the base
	ADD data_edited  bigint,  -- the version of the last edit since the base that changed the data
	ADD data         bytea,   -- the sums of the base's parts, or null for an empty one
	ADD tail         bytea,
	ADD head         bytea,
	ADD last_changes bytea;   -- those that have not spilled yet

-- Runs of a key's changes that had grown too long for its row.
CREATE TABLE keepblox.spilled_changes (
	start integer NOT NULL, -- how many bytes of changes come before
	store bytea NOT NULL,
	name  bytea NOT NULL,
	bytes bytea NOT NULL,
	PRIMARY KEY (store, name, start)
) WITH (autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);

-- A kept version's changes are one more part. A part's count of uses now includes the key's own.
ALTER TABLE keepblox.history_labels ADD data_edited bigint, ADD changes bytea, ADD head bytea;

DO $$
DECLARE
	t text; c text;
BEGIN
	-- To shorten a long row, PostgreSQL would first move even a name or a sum to another table.
	FOR t, c IN
		SELECT relname, attname FROM pg_class r JOIN pg_attribute ON attrelid = r.oid
		WHERE relnamespace = 'keepblox'::regnamespace AND atttypid = 'bytea'::regtype
			AND relname IN ('keys', 'parts', 'spilled_changes', 'history_labels')
	LOOP
		EXECUTE format('ALTER TABLE keepblox.%I ALTER %I SET STORAGE MAIN', t, c);
		BEGIN
			EXECUTE format('ALTER TABLE keepblox.%I ALTER %I SET COMPRESSION lz4', t, c);
		EXCEPTION WHEN feature_not_supported THEN -- a build without lz4 has a slower method
		END;
	END LOOP;
END $$;
-- Counting a use copies the part's row, so a long part is better outside it.
ALTER TABLE keepblox.parts ALTER bytes SET STORAGE EXTENDED;

-- These two views give each version as the three things that wire.Assemble takes. A query pays only
-- for the columns that it names.
CREATE VIEW keepblox.current_versions WITH (security_invoker) AS
SELECT version, written, store, name, cause, writer, user_ids, attributes,
	coalesce(length(value), base_bytes, 0) + coalesce(edit_bytes, 0) AS size,
	coalesce(value,
		coalesce((SELECT bytes FROM keepblox.parts p WHERE (p.store, p.name, p.sum) = (k.store, k.name, k.data)), '') ||
		coalesce((SELECT bytes FROM keepblox.parts p WHERE (p.store, p.name, p.sum) = (k.store, k.name, k.tail)), '')
	) AS base,
	CASE WHEN edit_bytes > length(last_changes) THEN (
		SELECT string_agg(bytes, '' ORDER BY start) FROM keepblox.spilled_changes s
		WHERE (s.store, s.name) = (k.store, k.name)
	) || last_changes ELSE last_changes END AS changes,
	head
FROM keepblox.keys k;

-- Earlier schemas kept some or all of a version in the column value, which lies between its parts.
CREATE VIEW keepblox.kept_versions WITH (security_invoker) AS
SELECT version, written, h.store, h.name, cause, writer, user_ids, attributes,
	coalesce(length(d.bytes), 0) + coalesce(length(value), 0) + coalesce(length(t.bytes), 0) +
		coalesce(length(c.bytes), 0) AS size,
	coalesce(d.bytes, '') || coalesce(value, '') || coalesce(t.bytes, '') AS base,
	c.bytes AS changes,
	head
FROM keepblox.history_versions h
	LEFT JOIN keepblox.history_labels l USING (store, name, version)
	LEFT JOIN keepblox.parts d ON (d.store, d.name, d.sum) = (h.store, h.name, l.data)
	LEFT JOIN keepblox.parts t ON (t.store, t.name, t.sum) = (h.store, h.name, l.tail)
	LEFT JOIN keepblox.parts c ON (c.store, c.name, c.sum) = (h.store, h.name, l.changes);

CREATE FUNCTION keepblox.read(stores bytea[], names bytea[])
RETURNS TABLE (item bigint, version bigint, age bigint, user_ids bytea, attributes bytea,
	base bytea, changes bytea, head bytea)
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
	RETURN QUERY SELECT k.i - 1, v.version, keepblox.age(v.written), v.user_ids, v.attributes, v.base, v.changes, v.head
	FROM unnest(stores, names) WITH ORDINALITY k(store, name, i),
		LATERAL (SELECT * FROM keepblox.current_versions v WHERE v.store = k.store AND v.name = k.name LIMIT 1) v
	WHERE keepblox.on_primary();
END $$;

-- Stores a part unless the key has it already, and returns its sum.
CREATE OR REPLACE FUNCTION keepblox.use_part(s bytea, n bytea, part bytea) RETURNS bytea LANGUAGE plpgsql AS $$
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

-- Ends one use of each part, and deletes those that have no other.
CREATE FUNCTION keepblox.release_parts(s bytea, n bytea, VARIADIC sums bytea[]) RETURNS void LANGUAGE plpgsql AS $$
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

-- Stores a value as two parts: its data, and all that follows.
CREATE FUNCTION keepblox.cut(s bytea, n bytea, value bytea, OUT data bytea, OUT tail bytea) LANGUAGE plpgsql AS $$
DECLARE
	whole bytea := value || ''; -- joining fetches and expands it, once
	data_bytes integer := keepblox.data_length(whole);
BEGIN
	data := keepblox.use_part(s, n, substr(whole, 1, data_bytes));
	tail := keepblox.use_part(s, n, substr(whole, data_bytes + 1));
END $$;

-- Versions are deleted by age, by purges and by newer ones. This trigger serves all three.
CREATE OR REPLACE FUNCTION keepblox.drop_label() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
	label keepblox.history_labels;
BEGIN
	DELETE FROM keepblox.history_labels WHERE store = OLD.store AND name = OLD.name AND version = OLD.version
	RETURNING * INTO label;
	PERFORM keepblox.release_parts(OLD.store, OLD.name, label.data, label.tail, label.changes);
	RETURN NULL;
END $$;

-- It takes the key first, as a write does, so that the two cannot deadlock on its parts. It may find
-- nothing to delete because an earlier try, which the standby has not received, did the work.
CREATE FUNCTION keepblox.purge(s bytea, n bytea) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
	-- This locks the key's row, or else inserts a stand-in for it.
	INSERT INTO keepblox.keys VALUES (0, now(), s, n, '', '')
	ON CONFLICT (store, name) DO UPDATE SET version = 0 WHERE false;
	DELETE FROM keepblox.history_versions WHERE store = s AND name = n;
	DELETE FROM keepblox.keys WHERE store = s AND name = n AND version = 0;
	PERFORM keepblox.await_standby();
END $$;

-- Puts a new label on its shelf, and drops the versions that it pushes out. The rules are those of the
-- Go package retention. Two versions have the same data if their bases do, and the same edits changed it.
CREATE FUNCTION keepblox.shelve(label keepblox.history_labels, last_of_its_hour boolean, replaced_by bytea)
RETURNS void LANGUAGE plpgsql AS $$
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

-- Adds a key's current version to the history. Of a base that is cut, it reads and copies nothing.
CREATE FUNCTION keepblox.archive(old keepblox.keys, at timestamptz, last_of_its_hour boolean, replaced_by bytea)
RETURNS void LANGUAGE plpgsql AS $$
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

-- Does what must come before a write replaces the locked row of a key, and returns where that row now is.
-- An edit needs the base to be cut. Any other write ends the base and its changes.
CREATE FUNCTION keepblox.make_way(place tid, is_edit boolean, keep boolean, at timestamptz, replaced_by bytea)
RETURNS tid LANGUAGE plpgsql AS $$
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

-- Commits a batch of transactions, each of which lands whole or conflicts by itself. It returns each
-- write's new version, or 0 for a conflict. Versions follow the clock where they can, so that those lost
-- by restoring a backup do not come again.
--
-- It first takes every key, then decides, and only then writes, so it has nothing to roll back. Every
-- batch locks the keys that exist in one order, and then inserts the others in that order. After that
-- it waits for no other batch, so two cannot deadlock.
--
-- Starting a statement costs more than changing a row, so the usual writes share their statements.
CREATE FUNCTION keepblox.write(
	-- Writes are numbered from 1, one transaction after another.
	lasts integer[],     -- the last write of each transaction
	replacing integer[], -- the writes that name a version, in order of key
	creating integer[],  -- the others, in order of key
	-- The rest have an item for each write.
	slots integer[],     -- a number that is the same for writes of the same key
	stores bytea[], names bytea[], olds bigint[], keeps boolean[], deletes boolean[],
	causes bytea[], writers bytea[], ids bytea[], attrs bytea[],
	bodies bytea[],      -- a whole value, or an edit's changes
	heads bytea[],       -- null unless it is an edit
	edits_data boolean[]
) RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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

-- One row for each name, with those of its three pages that exist.
-- A beat's transaction id means nothing in another cluster. So unless that transaction wrote the row
-- here, it is given as 1, which is earlier than any other.
CREATE OR REPLACE FUNCTION keepblox.look_at(names bytea[], ids bigint[], own_lock bigint)
RETURNS TABLE (name bytea, seq numeric, stamp bigint, age bigint, interval_ns bigint, has_left boolean,
	lock_key bigint, locked_in bigint, held boolean, judge_held boolean, pages bytea[])
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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

-- Other roles get the rights to what is new that they have to its like.
DO $$
DECLARE
	privilege text; grantee text; objects text;
BEGIN
	FOR privilege, grantee, objects IN
		SELECT a.privilege_type, CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END, new.objects
		FROM (
			SELECT coalesce(relacl, acldefault('r', relowner)),
				'keepblox.spilled_changes, keepblox.current_versions, keepblox.kept_versions'
			FROM pg_class WHERE oid = 'keepblox.keys'::regclass
			UNION ALL
			SELECT coalesce(proacl, acldefault('f', proowner)), 'ALL FUNCTIONS IN SCHEMA keepblox'
			FROM pg_proc WHERE oid = 'keepblox.durable'::regproc
		) new(rights, objects), aclexplode(new.rights) a
	LOOP
		EXECUTE format('GRANT %s ON %s TO %s', privilege, objects, grantee);
	END LOOP;
END $$;
