package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// changeAtRandom returns a record after one write, and the edits of its data.
func changeAtRandom(t *testing.T, random *rand.Rand, r Record, step int) (Record, []byte) {
	id := fmt.Sprint("id-", step)
	var edits []byte
	var err error
	switch receipts := r.IDs(ReceiptIDs); random.IntN(9) {
	case 0:
		r = r.WithReceipts(receipts.With(id))
	case 1:
		r = r.WithReceipts(receipts.WithoutArchived(receipts.Recent[:len(receipts.Recent)/2]))
	case 2:
		r = r.WithReceipts(receipts.WithAll([]string{id}))
	case 3, 4:
		r.Mail, err = r.Mail.Posted(Label{ID: id}, []byte(`{"gift":"<é>"}`))
		r.Mail.Seen = r.Mail.Seen.Marked(id, int64(100*step))
		r.Mail.Seen.IDs = r.Mail.Seen.IDs.With(id)
	case 5:
		r.Mail = r.Mail.Without([]int64{r.Mail.Last - random.Int64N(4)})
	case 6:
		r = r.Taken("server", id, true, 1).Tagged([]int64{int64(step)}, nil)
	default:
		edits = fmt.Appendf(nil, `[{"k":["coins"],"v":%d},{"k":["items"],"a":1,"n":0,"v":[%q]}]`, step, id)
		r = r.WithReceipts(receipts.With([]string{"", id}[step%2]))
		r.Data, err = EditedData(r.Data, edits, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r, edits
}

func TestAssembledRecordIsTheOneThatWasWritten(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		data := []byte(`{"coins":0,"items":[]}`)
		if seed%5 == 0 {
			data = pack.Compress(data, nil)
		}
		r := Record{}.Created(data, 0, 1).Taken("server", "first", true, 1)
		base, changes := r.Encode(), []byte(nil)
		for step := range 60 {
			next, edits := changeAtRandom(t, random, r, step)
			changes = append(changes, next.ChangesFrom(r, edits)...)
			r = next
			if got := Assemble(base, changes, r.Head()); !bytes.Equal(got, r.Encode()) {
				t.Fatalf("seed %d, step %d: got\n%s\nwant\n%s", seed, step, got, r.Encode())
			}
			if random.IntN(20) == 0 {
				base, changes = r.Encode(), nil
			}
		}
	}
}

func TestAWriteDoesNotRepeatTheLongLists(t *testing.T) {
	r := Record{}.Created([]byte(`{}`), 0, 1)
	for i := range 100 {
		id := fmt.Sprintf("%036d", i)
		r = r.WithReceipts(r.IDs(ReceiptIDs).With(id))
		r.Mail, _ = r.Mail.Posted(Label{ID: id}, []byte(`{}`))
		r.Mail.Seen = r.Mail.Seen.Marked(id, 1)
		r.Mail.Seen.IDs = r.Mail.Seen.IDs.With(id)
	}
	next := r.WithReceipts(r.IDs(ReceiptIDs).With("new"))
	next.Mail = next.Mail.Without([]int64{1})
	if sent := string(next.Head()) + string(next.ChangesFrom(r, nil)); len(sent) > 300 {
		t.Errorf("the write sends %s", sent)
	}
}

func TestPartsThatDoNotFitAreKeptAndAreNoRecord(t *testing.T) {
	r := Record{}.Created([]byte(`{"coins":7}`), 0, 1)
	for _, changes := range []string{`{"d":[{"k":["coins","x"],"v":1}]}`, `{"r":{"x":1}}`, `{"d":`} {
		value := Assemble(r.Encode(), []byte(changes), r.Head())
		if _, err := Parse(value); !errors.Is(err, errs.ErrForeign) || !strings.Contains(string(value), `coins\":7`) {
			t.Errorf("%s gave %s, which reads with %v", changes, value, err)
		}
	}
}
