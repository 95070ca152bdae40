// Package pages packs a server's snapshots into a few rows, so that a beat
// costs what changed and not what is held.
//
// A back end stores, for each server, a [Head] and a set of [Page] values. It
// implements [Store] and sends beats through a [Mirror]. For the rest:
//
//   - Look reads the head and the pages named by [IDs], at one instant, and calls [Find].
//   - Snapshots reads all pages, in order of ID, and calls [Unpack].
//   - Forget locks the head, reads the pages named by [IDs] and calls [Without].
//     If that finds the key, it stores the page and a [NewStamp] together.
//   - Leave and Retire call [Mirror.Drop].
//
// The layout and the hash are a stored format: changing them needs a new schema.
package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/keepblox-go/keepblox/services"
)

// Each key hashes to three pages, and the size of its snapshot picks one. Short snapshots belong to
// idle keys. They are most of a large server's and seldom change, so they are kept apart from the
// medium ones, which every beat rewrites. A long snapshot has a page to itself, unless two keys'
// hashes agree in 62 bits, and so has a medium one that no longer changes.
const (
	shortBytes, shortPages   = 72, 2048
	mediumBytes, mediumPages = 1024, 512
)

// Page is some of a server's snapshots. In a change, empty Data deletes the page.
type Page struct {
	ID   int64  // never negative
	Data []byte // store, name and body of each snapshot, each after its length as a uvarint; it may be compressed
}

// Head is the part of a server's stored state that says which state it is.
// The zero Head stands for a server without a beat.
type Head struct {
	Seq   uint64
	Stamp int64 // changes whenever Seq or a page does
}

// NewStamp returns a stamp that is not zero and has not been used.
func NewStamp() int64 { return rand.Int64() | 1 }

var errDamaged = errors.New("a page of snapshots is damaged")

// IDs names the pages that may hold a key's snapshot. One of them does at most.
func IDs(key services.Key) [3]int64 {
	hash := xxhash.Sum64String(key.Store)*0x9E3779B97F4A7C15 + xxhash.Sum64String(key.Name)
	return [3]int64{int64(hash % shortPages), shortPages + int64(hash%mediumPages), int64(hash>>2 | 1<<62)}
}

// home returns the ID of the page that a snapshot belongs in.
func home(s services.Snapshot) int64 {
	ids := IDs(s.Key)
	switch {
	case len(s.Body) <= shortBytes:
		return ids[0]
	case len(s.Body) <= mediumBytes:
		return ids[1]
	}
	return ids[2]
}

func isMedium(id int64) bool { return id >= shortPages && id < shortPages+mediumPages }

// entry is a snapshot as it lies in a page.
type entry struct{ store, name, body, whole []byte }

func (e *entry) is(key services.Key) bool {
	return string(e.name) == key.Name && string(e.store) == key.Store
}

// scan calls visit for each snapshot in a stored page. The entries may share its memory.
func scan(stored []byte, visit func(entry)) error {
	data, err := new(buffer).expand(stored)
	if err != nil {
		return err
	}
	return scanPlain(data, visit)
}

func scanPlain(data []byte, visit func(entry)) error {
	for len(data) > 0 {
		var fields [3][]byte
		rest := data
		for i := range fields {
			size, n := binary.Uvarint(rest)
			if n <= 0 || size > uint64(len(rest)-n) {
				return errDamaged
			}
			end := n + int(size)
			fields[i], rest = rest[n:end:end], rest[end:]
		}
		visit(entry{fields[0], fields[1], fields[2], data[:len(data)-len(rest)]})
		data = rest
	}
	return nil
}

func appendField[T string | []byte](data []byte, field T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func appendSnapshot(data []byte, s services.Snapshot) []byte {
	return appendField(appendField(appendField(data, s.Key.Store), s.Key.Name), s.Body)
}

// Find returns a key's snapshot, or nil. A slice of the page would keep the whole page in memory, so it is a copy.
func Find(pages []Page, key services.Key) (body []byte, err error) {
	for _, page := range pages {
		err := scan(page.Data, func(e entry) {
			if e.is(key) {
				body = e.body
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return bytes.Clone(body), nil
}

// Unpack returns all snapshots in the pages. Their bodies may share the pages' memory.
func Unpack(pages []Page) ([]services.Snapshot, error) {
	var all []services.Snapshot
	var store string
	for _, page := range pages {
		err := scan(page.Data, func(e entry) {
			if store != string(e.store) {
				store = string(e.store)
			}
			all = append(all, services.Snapshot{Key: services.Key{Store: store, Name: string(e.name)}, Body: e.body})
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Without finds the page that holds a key's snapshot and returns it without that.
func Without(pages []Page, key services.Key) (changed Page, found bool, err error) {
	for _, page := range pages {
		changed = Page{ID: page.ID}
		err = scan(page.Data, func(e entry) {
			if e.is(key) {
				found = true
			} else {
				changed.Data = append(changed.Data, e.whole...)
			}
		})
		if found || err != nil {
			return changed, found, err
		}
	}
	return Page{}, false, nil
}
