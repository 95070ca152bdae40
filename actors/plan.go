package actors

// situation is all that decides what a session does next with its key, once nothing is in flight.
type situation struct {
	releasing bool
	// trading is set while a trade is undecided, and tradeWriteWanted while that trade waits for this
	// side's write to start.
	trading, tradeWriteWanted bool
	// saveWanted is set if a caller waits for a write, or if handled mail or a decided trade has yet
	// to be stored.
	saveWanted bool
	// autosaveDue is set if unsaved play should be stored: no beat carries it, or its edits have grown large.
	autosaveDue bool
	// renewDue is set if it is time to renew the lease.
	renewDue bool
	// reliabilityChanged is set if the record is wrong about whether the server's beats can be relied on.
	reliabilityChanged bool
	// dataAllowed is set if writing the data now would stay within WriteBytesPerMinute.
	dataAllowed bool
	// rereadWanted is set if another writer may have changed the record.
	rereadWanted bool
}

// action is what a session does next with its key.
type action uint8

const (
	wait           action = iota
	reread                // read the record
	save                  // store the data, unless the record already has it
	renew                 // store the data and the lease, even if the data is unchanged
	renewLeaseOnly        // store the lease, and leave the stored data alone
	writeTrade            // store a trade's result: with the other sides', or else with a journal that can undo it
	lend                  // writeTrade for another server's transaction: store the data with a loan
	release               // store the data and free the key
)

// plan chooses the next action. Any write stands in for a reread, because a record that has changed
// makes the write conflict, and the commit then reads it.
func plan(s situation) action {
	switch {
	case s.tradeWriteWanted:
		return writeTrade
	case s.trading:
		// The trade's write builds on the stored data, and its journal must stay until the trade is decided.
	case s.releasing:
		return release
	// A save may write nothing, so a renewal that is due takes the place of an autosave.
	case s.saveWanted || s.autosaveDue && !s.renewDue:
		return save
	case (s.renewDue || s.reliabilityChanged) && s.dataAllowed:
		return renew
	case s.renewDue || s.reliabilityChanged:
		return renewLeaseOnly
	}
	if s.rereadWanted && !s.releasing {
		return reread
	}
	return wait
}

// copiesData reports whether an action stores the live data.
func (a action) copiesData() bool { return a == save || a == renew || a == lend || a == release }
