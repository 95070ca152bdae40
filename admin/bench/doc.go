// Package bench times every verb of the keepblox command as a whole process, and
// every page of its console in Chromium, on SQLite and PostgreSQL. It needs Linux:
//
//	go test ./admin/bench -run '^$' -bench . -benchtime 1x -timeout 30m
//
// A result is the median of a few runs: ms is wall time, and cpu-ms and peak-MB
// are those of the keepblox process, without the database server or the browser.
package bench
