package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
)

var (
	errForeignHost  = errors.New("the console answers only to localhost and loopback addresses")
	errCrossSite    = errors.New("the console takes calls only from its own page")
	errToken        = errors.New("the token is missing or wrong; open the link that the console printed")
	errReadOnly     = errors.New("this console is read-only")
	errNotJSON      = errors.New("the request's Content-Type must be application/json")
	errTooManyCalls = errors.New("the console has too many calls under way; try again")
)

// Trusted Types make the browser refuse innerHTML and its kin, so a slip in the
// page cannot turn a player's text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

var safeHeaders = map[string]string{
	"Content-Security-Policy":      contentPolicy,
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
}

// ServeHTTP serves the page's files, which hold no data, to any request for a
// loopback host. The API also needs the token and a request from the page itself.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range safeHeaders {
		w.Header().Set(name, value)
	}
	// Another site can point its own name at 127.0.0.1 (DNS rebinding), so the Host must be a
	// loopback one. The port is not checked, because a tunnel may change it.
	if !loopback((&url.URL{Host: r.Host}).Hostname()) {
		refuse(w, errForeignHost)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	c.routes.ServeHTTP(w, r)
}

func loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// authorize requires an API call to come from the console's own page, with the token.
func (c *Console) authorize(r *http.Request) error {
	// The standard check lets every GET through, but reads of players' data must be protected too.
	// So the request is checked as if it were a POST.
	asChange := *r
	asChange.Method = http.MethodPost
	if new(http.CrossOriginProtection).Check(&asChange) != nil {
		return errCrossSite
	}
	// A header, unlike a cookie, is never sent to this host's other ports.
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	digest := sha256.Sum256([]byte(token))
	if subtle.ConstantTimeCompare(digest[:], c.digest[:]) != 1 {
		return errToken
	}
	return nil
}
