// Package secret keeps the password in a URL out of errors.
package secret

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// CheckURL refuses a URL with another scheme, and one in which a parser could
// take part of the password for a host or a name, and so show it.
func CheckURL(text string, schemes ...string) error {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || !slices.Contains(schemes, scheme) {
		return fmt.Errorf("the URL must start with %s://", strings.Join(schemes, ":// or "))
	}
	userinfo := rest[:max(strings.LastIndex(rest, "@"), 0)]
	if _, err := url.PathUnescape(rest); err != nil || strings.ContainsAny(userinfo, "@/?#") {
		return errors.New("the URL is malformed: percent-encode each @ / ? # and % in a name, password or parameter")
	}
	return nil
}

// AfterPassword names the parameters that follow one with a password. They may be
// the rest of a password that has an "&". It returns nil if the query has no password.
func AfterPassword(text string) (names []string) {
	_, query, _ := strings.Cut(text, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		name, _ = url.PathUnescape(name)
		if names != nil {
			names = append(names, strings.TrimSpace(name))
		} else if strings.HasSuffix(name, "password") {
			names = []string{}
		}
	}
	return names
}

var quoted = regexp.MustCompile("(?s)`.*`|" + `"(\\.|[^"\\])*"`)

// Unquoted returns a parser's error without the input that it quotes.
func Unquoted(err error) error {
	return errors.New("the URL is not valid: " + quoted.ReplaceAllString(err.Error(), "…"))
}
