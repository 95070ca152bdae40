package main

// partySlips are about a transaction's keys that are not open on its own server.
var partySlips = []slip{
	{
		name: "party: a result is stored over a key that has changed", file: "internal/transact/commit.go",
		at: "if «p.stored != nil» && !p.stored.stands(", condition: never,
	},
	{
		name: "party: a refusal rests on data of different moments", file: "internal/transact/attempt.go",
		at: "if «len(a.parts) == 1» || errors.Is(err, errStalled) {", condition: always,
	},
	{
		name: "party: a stored repeat is overlooked", file: "internal/transact/ids.go",
		at: "if «first < 0» {", condition: always,
	},
	{
		name: "party: a busy key is never reserved", file: "internal/transact/attempt.go",
		at: "mustReserve := «a.retries > eagerRetries» &&", condition: never,
	},
	{
		name: "party: a slow holder keeps the others waiting", file: "internal/transact/borrow.go",
		at: "if «hasOthers» && now-movedAt > patience {", condition: never,
	},
	{
		name: "party: a live holder is taken for dead", file: "internal/transact/borrow.go",
		at: "case «!s.detector.IsDead(s.op, s.key, s.found)»:", condition: never,
	},
	{
		name: "party: a key is used before it is lent", file: "internal/transact/borrow.go",
		at: "case «s.isLent»:", condition: always,
	},
	{
		name: "party: an unused loan is not taken back", file: "internal/loan/lender.go",
		at: "case «found.HeldBy(holder)» && isLent && !used:", condition: never,
	},
	{
		name: "party: a loan is used before it is offered", file: "internal/transact/borrow.go",
		at: "s.isLent = hasLoan && «answer.Step == wire.OnLoan»", condition: always,
	},
	{
		name: "party: a holder plays on after it has offered the loan", file: "actors/loan.go",
		at: "if «!s.loan.Offered()» {", condition: always,
	},
	{
		name: "party: a holder overlooks the result", file: "actors/loan.go",
		at: "l.after.Loan(l.Request.Token); «!used» {", condition: always,
	},
	{
		name: "party: a holder forgets the transaction's ids and mail", file: "actors/loan.go",
		at: "«p.live.setState(p.live.state.WithTransaction(w.state, l.after.SessionState()))»",
	},
	{
		name: "party: an erased key forgets its parcels", file: "internal/mail/deliver.go",
		at: "if «arrived» || err != nil || found.Version", condition: never,
	},
	{
		name: "party: a bounced letter stays queued", file: "internal/typed/bounce.go",
		at:         "«return state.WithHandled(b.letter, \"\").WithParcels(parcels), false, nil»",
		statements: "return state.WithParcels(parcels), false, nil",
	},
}
