package redis

import (
	"fmt"
	"net/url"
)

// keys names a server's hash, its list of notices and the sign that it has left.
// The braces keep them on one node of a Cluster. The hash has the head's fields
// and a field for each page, named by its number, so an eviction takes all or none.
func keys(server string) []any {
	stem := "keepblox:{s" + url.QueryEscape(server) + "}:"
	return []any{stem + "beat", stem + "notices", stem + "left"}
}

// marksKey names the set of marks by which databases know this Redis.
var marksKey = []any{"keepblox:marks"}

// digits spells a Seq so that scripts can compare it as text. Their numbers are floats.
func digits(seq uint64) string { return fmt.Sprintf("%020d", seq) }

// Every script returns a list of strings. Its first line makes a replica refuse
// it, and makes a full server refuse it before it has changed anything.
const (
	growing   = "#!lua\n"
	shrinking = "#!lua flags=allow-oom\n"

	helpers = `
local function now() local t = redis.call('TIME') return t[1] .. string.format('%06d', t[2]) end
local function field(name) return redis.call('HGET', KEYS[1], name) or '' end
local function put(page, data)
	if data == '' then redis.call('HDEL', KEYS[1], page) else redis.call('HSET', KEYS[1], page, data) end
end
`

	// Takes seq, the stamp to land on or '' for any, the new stamp, the interval, the node's
	// lineage, and pages. Returns the seq and stamp found, whether the server has left, and notices.
	beatScript = growing + helpers + `
local answer = {field('seq'), field('stamp'), tostring(redis.call('EXISTS', KEYS[3]))}
if answer[3] == '1' or ARGV[1] <= answer[1] or ARGV[2] ~= '' and ARGV[2] ~= answer[2] then return answer end
local at, line = now(), ARGV[5]
if ARGV[2] == '' then redis.call('UNLINK', KEYS[1]) end
for i = 6, #ARGV, 2 do put(ARGV[i], ARGV[i + 1]) end
redis.call('HSET', KEYS[1], 'seq', ARGV[1], 'stamp', ARGV[3], 'interval', ARGV[4], 'at', at, 'lineage', line)
for _, notice in ipairs(redis.call('LRANGE', KEYS[2], 0, -1)) do answer[#answer + 1] = notice end
redis.call('DEL', KEYS[2])
return answer`

	// Takes the node's lineage, and page numbers. Returns seq, stamp, interval, the times of the
	// beat and of now, and the pages. A beat from another lineage may have been followed by many
	// that were lost, so its age counts from when that was first noticed.
	lookScript = shrinking + helpers + `
local at, line = now(), ARGV[1]
if field('seq') ~= '' and field('lineage') ~= line then redis.call('HSET', KEYS[1], 'at', at, 'lineage', line) end
local answer = {field('seq'), field('stamp'), field('interval'), field('at'), at}
for i = 2, #ARGV do answer[#answer + 1] = field(ARGV[i]) end
return answer`

	readScript = shrinking + `return redis.call('HGETALL', KEYS[1])`

	// Takes the stamp to land on, the new stamp and a page. Returns nothing if it did not land.
	replaceScript = shrinking + helpers + `
if field('stamp') ~= ARGV[1] then return {} end
put(ARGV[3], ARGV[4])
redis.call('HSET', KEYS[1], 'stamp', ARGV[2])
return {'landed'}`

	// Takes a notice, and how many may wait.
	notifyScript = growing + `
if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('LLEN', KEYS[2]) < tonumber(ARGV[2]) then
	redis.call('RPUSH', KEYS[2], ARGV[1])
end
return {}`

	// The key that marks a departure must only outlast the beats that were in flight, so it
	// expires.
	leaveScript = shrinking + `redis.call('SET', KEYS[3], '', 'EX', 3600) return {}`

	// Each takes a mark. The first returns one that is there already, if there is any.
	anyMarkScript = shrinking + `
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SADD', KEYS[1], ARGV[1]) end
return redis.call('SRANDMEMBER', KEYS[1], 1)`
	markScript   = shrinking + `redis.call('SADD', KEYS[1], ARGV[1]) return {}`
	markedScript = shrinking + `return redis.call('SISMEMBER', KEYS[1], ARGV[1]) == 1 and {'marked'} or {}`

	// Takes a seq. Returns nothing if the server has a later beat.
	retireScript = shrinking + helpers + `
if field('seq') > ARGV[1] then return {} end
redis.call('UNLINK', KEYS[1], KEYS[2])
return {'retired'}`
)
