// Package loan is the exchange of notices by which a transaction borrows a key from a session on another server.
//
//	the borrower              the holder
//	WantLock                  keeps other transactions from the key, while play goes on    Locked
//	WantLoan                  freezes the player, and stores all play with the loan        OnLoan
//	commits, and says Done    takes the result in, or else takes the loan back             Closed
//
// A borrower commits only after OnLoan, so until it has said that, a holder may play on at any time. From then on the
// record says whether the loan has been used. Both the commit and the taking back are conditional writes of it, so
// only one of them lands.
//
// The package guarantees that a holder waits for a silent borrower for [Limit] at most, and then for that one write.
package loan

import "time"

// Limit is how long a holder waits for a borrower's next notice.
const Limit = 3 * time.Second
