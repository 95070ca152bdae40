package names

import "strings"

// A record lists purchases' receipts, callers' own ids and the library's ids together. Users choose
// the text of the first two, so a prefix keeps each kind apart from the others whatever that text is.
const (
	callPrefix  = "#call:"
	tradePrefix = "#trade:"
	escape      = "#"
)

// ReceiptID is how a purchase's receipt is listed.
func ReceiptID(receipt string) string {
	if strings.HasPrefix(receipt, escape) {
		return escape + receipt
	}
	return receipt
}

// Receipt returns the purchase's receipt behind a listed id, and false if the id is of another kind.
func Receipt(listed string) (string, bool) {
	isReceipt := !strings.HasPrefix(listed, callPrefix) && !strings.HasPrefix(listed, tradePrefix)
	return strings.TrimPrefix(listed, escape), isReceipt
}

// CallID is how a caller's own id is listed. The empty id stays empty.
func CallID(id string) string {
	if id == "" {
		return ""
	}
	return callPrefix + id
}

// IsCallID reports whether a listed id is a caller's own.
func IsCallID(listed string) bool { return strings.HasPrefix(listed, callPrefix) }

// ListedIDs is how a change with a caller's id, a receipt, both or neither is listed.
func ListedIDs(id, receipt string) (listed []string) {
	if receipt != "" {
		listed = append(listed, ReceiptID(receipt))
	}
	if id != "" {
		listed = append(listed, CallID(id))
	}
	return listed
}

// AmongID is listed beside a trade's id. It depends on the parties, which are given as JSON, so it tells
// a repeat among the same parties from any other use of the id.
func AmongID(listed string, parties []byte) string {
	if listed == "" {
		return ""
	}
	return tradePrefix + digest(string(parties)+listed, 32)
}

// RefusalID is how the archive remembers a parcel that was turned away. It keeps a later try from
// delivering what has already gone back to its sender.
func RefusalID(parcel string) string { return "#refused:" + parcel }

// IsParcelID reports whether an id in a mail queue's list is a parcel's. Every other kind has a prefix.
func IsParcelID(id string) bool { return !strings.HasPrefix(id, "#") }

// MailedReceiptID is how the mail queue lists a receipt that came by mail. It keeps a webhook's
// repeats from filling the queue.
func MailedReceiptID(receipt string) string {
	if receipt == "" {
		return ""
	}
	return "#receipt:" + receipt
}

// ExchangeID is the short form in which a record notes its last trade or transfer.
func ExchangeID(id string) string { return digest(id, 12) }
