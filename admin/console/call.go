package console

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

// route registers an API call. Every call goes through it, so every call is authorized and counts
// against maxCalls.
func route[R any](c *Console, pattern string, do func(*http.Request) (R, error)) {
	c.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := c.authorize(r); err != nil {
			refuse(w, err)
			return
		}
		select {
		case c.slots <- struct{}{}:
			defer func() { <-c.slots }()
		default:
			refuse(w, errTooManyCalls)
			return
		}
		// The admin client gives the call its own deadline, which may be longer than the server's
		// for writing. So clear that one here; answer sets it again.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
		if result, err := do(r); err != nil {
			refuse(w, err)
		} else {
			answer(w, http.StatusOK, result)
		}
	})
}

// get routes a call that takes its arguments from the query.
func get[R any](c *Console, name string, do func(context.Context, url.Values) (R, error)) {
	route(c, "GET /api/"+name, func(r *http.Request) (R, error) {
		return do(r.Context(), r.URL.Query())
	})
}

// post routes a call that belongs to a change. Closing the page does not cut it short.
func post[Q, R any](c *Console, name string, do func(context.Context, Q) (R, error)) {
	route(c, "POST /api/"+name, func(r *http.Request) (none R, err error) {
		if c.options.ReadOnly {
			return none, errReadOnly
		}
		// No form can send this type, whatever headers an old browser leaves out.
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			return none, errNotJSON
		}
		var request Q
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &request, json.RejectUnknownMembers(true))
		}
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return none, errLongBody
		} else if err != nil {
			return none, invalid("the request cannot be read: %v", err)
		}
		return do(context.WithoutCancel(r.Context()), request)
	})
}

var errLongBody = errors.New("the request is over 256 KB")

// problem is the answer to a call that failed.
type problem struct {
	Error string `json:"error"`
	// UnknownOutcome tells the page to repeat a change under the same id.
	UnknownOutcome bool `json:"unknownOutcome,omitzero"`
}

// statuses maps errors to HTTP statuses. An error may match several, and the first match counts.
var statuses = []struct {
	err    error
	status int
}{
	{errForeignHost, http.StatusMisdirectedRequest},
	{errCrossSite, http.StatusForbidden},
	{errToken, http.StatusUnauthorized},
	{errReadOnly, http.StatusForbidden},
	{errNotJSON, http.StatusUnsupportedMediaType},
	{errLongBody, http.StatusRequestEntityTooLarge},
	{errTooManyCalls, http.StatusServiceUnavailable},
	{keepblox.ErrUnknownOutcome, http.StatusGatewayTimeout},
	{admin.ErrRefused, http.StatusUnprocessableEntity},
	{admin.ErrNeedsForce, http.StatusUnprocessableEntity},
	{keepblox.ErrInUse, http.StatusConflict},
	{keepblox.ErrFull, http.StatusConflict},
	{keepblox.ErrForeign, http.StatusConflict},
	{keepblox.ErrNotFound, http.StatusNotFound},
	{admin.ErrNoVersion, http.StatusNotFound},
	{keepblox.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{keepblox.ErrInvalid, http.StatusBadRequest},
	{keepblox.ErrTimeout, http.StatusGatewayTimeout},
	{errors.ErrUnsupported, http.StatusNotImplemented},
}

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	for _, s := range statuses {
		if errors.Is(err, s.err) {
			status = s.status
			break
		}
	}
	if located, ok := errors.AsType[*keepblox.Error](err); ok {
		err = located.Err // the page shows the store and the key already
	}
	answer(w, status, problem{err.Error(), errors.Is(err, keepblox.ErrUnknownOutcome)})
}

func answer[R any](w http.ResponseWriter, status int, result R) {
	text, err := folded(result)
	if err != nil {
		refuse(w, err)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime)) // not every writer has one
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.Header().Set("Fold-Mark", foldMark)
	w.WriteHeader(status)
	_, _ = w.Write(text) // an error means that the browser has gone, so there is nobody to tell
}
