package ops

import "sync"

// KnownStores holds the stores that a server knows to exist. It is safe for concurrent use.
type KnownStores struct{ versions sync.Map }

// Add notes that a store exists. version is the newest of its schema versions that this server knows,
// or nil if the server has not opened it.
func (k *KnownStores) Add(store string, version *int64) {
	if version == nil {
		k.versions.LoadOrStore(store, version)
	} else {
		k.versions.Store(store, version)
	}
}

// Find returns what Add was told.
func (k *KnownStores) Find(store string) (version *int64, exists bool) {
	stored, exists := k.versions.Load(store)
	version, _ = stored.(*int64)
	return version, exists
}
