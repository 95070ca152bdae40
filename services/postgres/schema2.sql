-- Each batch that deletes adds a row, so that none waits for another. Only the
-- highest version counts, and the janitor removes the rest.
ALTER TABLE keepblox.deleted DROP CONSTRAINT deleted_pkey, SET (autovacuum_vacuum_scale_factor = 0,
	autovacuum_vacuum_threshold = 500, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
ALTER TABLE keepblox.deleted DROP single, REPLICA IDENTITY FULL;
UPDATE keepblox.deleted SET version = greatest(version, 1);
CREATE INDEX ON keepblox.deleted (version);

-- Where the listed servers keep their beats: '' for here, or a Redis. Null admits any.
CREATE TABLE keepblox.fleet (
	single boolean PRIMARY KEY DEFAULT true CHECK (single),
	beats  text
);
INSERT INTO keepblox.fleet (beats) SELECT CASE WHEN EXISTS (SELECT FROM keepblox.snapshot_pages) THEN '' END;

-- Makes this transaction's commit wait for the disk, and for a synchronous standby's.
-- A warning is the only sign that the wait was cancelled.
CREATE OR REPLACE FUNCTION keepblox.durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
		PERFORM set_config('synchronous_commit', 'on', true);
	END IF;
	IF current_setting('client_min_messages') = 'error' THEN
		PERFORM set_config('client_min_messages', 'warning', true);
	END IF;
END $$;

-- For a call that may change nothing, and then would not wait at all. A commit that
-- gave up waiting for its standby is visible, so the call may be a repeat that found
-- its work done. With this, its commit waits until the standby has both.
CREATE FUNCTION keepblox.barrier() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM keepblox.durable();
	INSERT INTO keepblox.deleted VALUES (0);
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
					INSERT INTO keepblox.history SELECT at, * FROM keepblox.records WHERE store = s AND name = n
					ON CONFLICT DO NOTHING;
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

-- Fails, with the fleet's place as the detail, if servers keep their beats in another.
CREATE FUNCTION keepblox.beats_are_in(place text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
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

-- Comes before a beat, and returns the server. Servers that are new to the list take turns.
CREATE FUNCTION keepblox.admit(who bytea, place text) RETURNS bytea LANGUAGE plpgsql AS $$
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
