package opencloud

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud/internal/codes"
)

const statusCancelled = 499

// rejection is any answer but 200.
type rejection struct {
	status  int
	code    string // empty unless the service itself answered, and not a gateway before it
	message string
	advice  string
	refused bool
}

func (r *rejection) Error() string {
	return fmt.Sprintf("opencloud: Roblox answered %d %.300q%s",
		r.status, strings.TrimSpace(r.code+" "+r.message), r.advice)
}

func (r *rejection) Is(target error) bool { return r.refused && target == services.ErrRefused }

// rejected makes the error for an answer, with the API key removed from its text.
func (c *client) rejected(req request, status int, body []byte) *rejection {
	var shapes struct {
		Code    any    `json:"code"`
		Error   string `json:"error"`
		Message string `json:"message"`
	}
	err := json.Unmarshal(body, &shapes)
	code, message := cmp.Or(codeName(shapes.Code), shapes.Error), shapes.Message
	if err != nil || code == "" {
		code, message = "", string(body)
	}
	hide := strings.NewReplacer(c.apiKey, "[API key]").Replace
	r := &rejection{status: status, code: hide(code), message: hide(message)}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		r.advice = "; check that the API key is valid for this experience and address, and has " + req.permission
		// A key that worked has lapsed and can be renewed. That is an outage, and
		// open sessions must keep their data until it ends.
		_, worked := c.written.Load(req.store)
		r.refused = !worked
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge:
		r.refused = true
	case status/100 == 3:
		r.advice = "; redirects are not followed"
	}
	return r
}

// codeName returns the name of a code that came as a name or as a number. A gateway's numbers, which
// are zero or an HTTP status, have none.
func codeName(code any) string {
	if number, ok := code.(float64); ok && number >= 1 && number < float64(len(codes.Names)) {
		return codes.Names[int(number)]
	}
	name, _ := code.(string)
	return name
}

func rejectionOf(err error) rejection {
	if r, ok := errors.AsType[*rejection](err); ok {
		return *r
	}
	return rejection{}
}

// missing tells the service's own "no such entry" from a gateway's "no such route".
func missing(err error) bool {
	r := rejectionOf(err)
	return r.status == http.StatusNotFound && r.code == "NOT_FOUND"
}

func invalid(err error) bool { return rejectionOf(err).status == http.StatusBadRequest }

// stale covers each way in which Roblox may answer a write on an old etag.
func stale(err error) bool {
	r := rejectionOf(err)
	return r.status == http.StatusConflict || r.status == http.StatusPreconditionFailed ||
		invalid(err) && r.code == "FAILED_PRECONDITION"
}

// transient reports whether a read is worth another try.
func transient(err error) bool {
	switch rejectionOf(err).status {
	case 0, http.StatusRequestTimeout, http.StatusTooManyRequests, statusCancelled,
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("opencloud: %w: %w", services.ErrRefused, fmt.Errorf(format, args...))
}

func unsupported(what string) error {
	return fmt.Errorf("opencloud: %w: Open Cloud cannot %s", errors.ErrUnsupported, what)
}
