package opencloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/clock"
)

const (
	readTries = 4
	// A value of 4 MB may come with every character escaped.
	answerBytes = 32 << 20
	maxPages    = 1000
)

// client sends requests for one experience, within the budget. It follows no redirect, and repeats
// only reads.
type client struct {
	universe string // the URL that every path is under
	apiKey   string
	http     *http.Client
	budget   *budget
	written  sync.Map // the stores that the key has written to
}

func newClient(universe string, o options) *client {
	if o.transport == nil {
		o.transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     time.Minute,
		}
	}
	return &client{universe: universe, apiKey: o.apiKey, budget: newBudget(o.perMinute), http: &http.Client{
		Transport: o.transport,
		Timeout:   2 * time.Minute,
		// net/http would pass the key on to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type request struct {
	method, path string // the path is already escaped
	query        url.Values
	body         []byte
	cost         services.Cost
	paid         bool   // the rate limiter has already let it through
	permission   string // what the API key needs, for the error that says so
	store        string // the data store, if any
}

type answer struct {
	body []byte
	date time.Time // the service's clock; zero if it did not say
}

// read makes a GET, tries it again after a transient failure, and decodes the answer.
func read[T any](ctx context.Context, c *client, r request) (result T, date time.Time, err error) {
	r.method = http.MethodGet
	got, err := c.send(ctx, r)
	for try := 1; try < readTries && err != nil && transient(err); try++ {
		backoff := 125 * time.Millisecond << try
		if ended := clock.Sleep(ctx, backoff+rand.N(backoff)); ended != nil {
			return result, date, errors.Join(ended, err)
		}
		got, err = c.send(ctx, r)
	}
	if err != nil {
		return result, date, err
	}
	result, err = decode[T](got)
	return result, got.date, err
}

func decode[T any](a answer) (result T, err error) {
	err = json.Unmarshal(a.body, &result)
	if err != nil {
		err = fmt.Errorf("opencloud: the answer cannot be read: %w", err)
	}
	return result, err
}

// send makes one request, once. A write is never sent again: if the first had
// landed, the second would report a conflict, which promises that nothing changed.
func (c *client) send(ctx context.Context, r request) (answer, error) {
	rateLimit := &c.budget.kinds[r.cost]
	if !r.paid {
		if err := rateLimit.take(ctx); err != nil {
			return answer{}, err
		}
	}
	address := c.universe + r.path
	if len(r.query) > 0 {
		address += "?" + strings.ReplaceAll(r.query.Encode(), "+", "%20")
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return answer{}, fmt.Errorf("opencloud: %w", err)
	}
	req.Header.Set("X-Api-Key", c.apiKey)
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.GetBody = nil // or the transport could send it again
	}
	response, err := c.http.Do(req)
	if err != nil {
		return answer{}, fmt.Errorf("opencloud: %w", err)
	}
	defer response.Body.Close()
	rateLimit.observe(response.StatusCode, response.Header)
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, answerBytes))
	if err != nil {
		return answer{}, fmt.Errorf("opencloud: reading the answer: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		return answer{}, c.rejected(r, response.StatusCode, body)
	}
	if r.body != nil && r.store != "" {
		c.written.Store(r.store, true)
	}
	date, _ := http.ParseTime(response.Header.Get("Date"))
	return answer{body, date}, nil
}

// allPages follows page tokens to the end. A page may be empty and not the last.
func allPages(fetch func(token string) (next string, err error)) error {
	token := ""
	for range maxPages {
		next, err := fetch(token)
		if err != nil || next == "" {
			return err
		}
		token = next
	}
	return fmt.Errorf("opencloud: the listing had not ended after %d pages", maxPages)
}

func paging(size int, token string) url.Values {
	query := url.Values{"maxPageSize": {fmt.Sprint(size)}}
	if token != "" {
		query.Set("pageToken", token)
	}
	return query
}
