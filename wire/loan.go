package wire

// Loan says that the holder has lent its key to a transaction on another server. The write that sets it stores
// all of the holder's play, and the holder changes nothing until it knows what became of the loan.
type Loan struct {
	Token string `json:"t"`
	// Used says that the transaction has landed.
	Used bool `json:"used,omitzero"`
}

// Lent lends a record that the holder has just stamped. The holder's next write removes the loan, and so does a claim.
func (r Record) Lent(token string) Record {
	r.Meta.Own.Loan = &Loan{Token: token}
	return r
}

// Loan reports whether the record has a token's loan, and whether that has been used.
func (r Record) Loan(token string) (lent, used bool) {
	loan := r.Meta.Own.Loan
	lent = loan != nil && loan.Token == token
	return lent, lent && loan.Used
}

// WithLoanUsed is for the write of a transaction on a lent record. The holder leaves out one stamp after each
// loan, so that the new data can have a name of its own.
func (r Record) WithLoanUsed() Record {
	own := &r.Meta.Own
	own.Loan = &Loan{Token: own.Loan.Token, Used: true}
	if own.DataStamp != 0 {
		own.DataStamp = own.Stamp[1] + 1
	}
	return r
}

// WithoutLoan takes back a loan that has not been used.
func (r Record) WithoutLoan() Record {
	r.Meta.Own.Loan = nil
	return r
}

// WithTransaction adds what a transaction has added to a lent record, whose session state was before and is after.
func (s SessionState) WithTransaction(before, after SessionState) SessionState {
	s = s.WithReceipts(after.Receipts.Since(before.Receipts)...)
	s = s.WithParcels(after.WithoutParcels(before.Outbox).Outbox)
	s.Exchange = after.Exchange
	return s
}

// LoanStep is how far one side of a loan has come. Each side's steps only rise, so a notice that is late or
// doubled does no harm.
type LoanStep uint8

const (
	// The borrower's steps.

	// WantLock asks the holder to keep other transactions from the key. Play goes on.
	WantLock LoanStep = iota + 1
	// WantLoan asks for that lock, and then for the loan.
	WantLoan
	// Done gives both back.
	Done

	// The holder's steps.

	// Waiting says that another transaction has the lock.
	Waiting
	// Locked says that the borrower has the lock.
	Locked
	// OnLoan says that the record has the loan.
	OnLoan
	// Closed says that the holder plays on, or that its session is over.
	Closed
)

// LoanNotice is the part of a notice that is about a loan.
type LoanNotice struct {
	Token string   `json:"t"`
	Step  LoanStep `json:"s"`
	// Edit says that the transaction is an edit. It follows the letters up to the index Mail.
	Edit bool  `json:"e,omitzero"`
	Mail int64 `json:"m,omitzero"`
	// Version, with Done, is the key's version after a commit that the back end has acknowledged.
	Version string `json:"v,omitzero"`
	// Refusal, with Closed, is why the holder cannot lend the key.
	Refusal string `json:"no,omitzero"`
}

// FromHolder reports whether the notice is an answer to a borrower.
func (n LoanNotice) FromHolder() bool { return n.Step >= Waiting }
