package console

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/outline"
)

const (
	mostFields = 12
	mostStored = 100_000
)

type profile struct {
	admin.Profile
	Data  outline.Value `json:"data,omitzero"`
	Sizes sizes         `json:"sizes"`
	// Stored is the start of the value as text, when it cannot be read as a profile.
	Stored string `json:"stored,omitzero"`
}

func (c *Console) profile(ctx context.Context, q url.Values) (p profile, err error) {
	p.Profile, err = c.client.Version(ctx, q.Get("store"), q.Get("key"), cmp.Or(q.Get("version"), admin.Current))
	if p.Problem != "" {
		p.Stored = string(p.Record[:min(len(p.Record), mostStored)])
	}
	p.Data = parts.Of(p.Profile.Data)
	p.Sizes = sizesOf(p.Data)
	return p, err
}

// sizes are an object's largest members.
type sizes struct {
	Bytes  int     `json:"bytes"`
	Fields []field `json:"fields"`
	Others int     `json:"others"`
}

type field struct {
	admin.Field
	Object bool `json:"object"`
}

func sizesOf(object outline.Value) sizes {
	s := sizes{Bytes: len(object.Text())}
	if object.Kind() != '{' {
		return s
	}
	for member := range object.All() {
		rank, bytes := len(s.Fields), len(member.Text())
		for rank > 0 && s.Fields[rank-1].Bytes < bytes {
			rank--
		}
		if rank < mostFields {
			s.Fields = slices.Insert(s.Fields, rank, field{
				admin.Field{Name: string(member.Name().Unquoted()), Bytes: bytes},
				member.Kind() == '{',
			})
			s.Fields = s.Fields[:min(len(s.Fields), mostFields)]
		}
		s.Others++
	}
	s.Others -= len(s.Fields)
	return s
}

// sizes goes down one member for each "path" in the query.
func (c *Console) sizes(ctx context.Context, q url.Values) (sizes, error) {
	p, err := c.client.Get(ctx, q.Get("store"), q.Get("key"))
	if err != nil {
		return sizes{}, err
	}
	object := parts.Of(p.Data)
	for _, name := range q["path"] {
		object = object.Member([]byte(name))
		if object.Kind() == 0 {
			return sizes{}, fmt.Errorf("%w: the data has no field %.80q now", keepblox.ErrNotFound, name)
		}
	}
	return sizesOf(object), nil
}
