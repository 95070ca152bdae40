package redis

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	neturl "net/url"
	"os"

	goredis "github.com/redis/go-redis/v9"
)

// tlsSettings are what the URL's own parameters and the option [TLS] add to the client library's.
type tlsSettings struct {
	base                      *tls.Config // nil without the option
	caFile, certFile, keyFile string
}

// takeTLSSettings removes our parameters from a URL, as the client library would refuse them.
func takeTLSSettings(url *neturl.URL, base *tls.Config) tlsSettings {
	query := url.Query()
	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	s := tlsSettings{base: base, caFile: take("tls_ca"), certFile: take("tls_cert"), keyFile: take("tls_key")}
	url.RawQuery = query.Encode()
	return s
}

// over returns the configuration to dial with. parsed is the client library's, and nil for plain text.
func (s tlsSettings) over(parsed *tls.Config) (*tls.Config, error) {
	switch {
	case s == tlsSettings{}:
		return parsed, nil
	case parsed == nil:
		return nil, errors.New("there are TLS settings, and the URL is for plain text; start it with rediss://")
	case (s.certFile == "") != (s.keyFile == ""):
		return nil, errors.New("a client certificate needs both tls_cert and tls_key")
	}
	config := parsed
	if s.base != nil {
		config = s.base.Clone()
		config.ServerName = cmp.Or(config.ServerName, parsed.ServerName)
	}
	if s.caFile != "" {
		authorities, err := os.ReadFile(s.caFile)
		if err != nil {
			return nil, fmt.Errorf("tls_ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("tls_ca: %s has no certificate in PEM form", s.caFile)
		}
	}
	if s.certFile == "" {
		return config, nil
	}
	// Each connection reads the files again, so a certificate that is renewed needs no restart.
	config.GetClientCertificate = s.clientCertificate
	_, err := s.clientCertificate(nil)
	return config, err
}

func (s tlsSettings) clientCertificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
	if err != nil {
		return nil, fmt.Errorf("tls_cert and tls_key: %w", err)
	}
	return &certificate, nil
}

// explain adds advice to a failed first call. A server that wants a client certificate says so only
// after the handshake, and often just hangs up.
func explain(err error, config *tls.Config) error {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, answered := errors.AsType[goredis.Error](err)
	switch {
	case config == nil || answered:
		return err
	case unverified:
		return fmt.Errorf("%w; name the server's authority with tls_ca", err)
	case config.GetClientCertificate == nil && len(config.Certificates) == 0:
		return fmt.Errorf("%w; if the server wants a client certificate, give tls_cert and tls_key", err)
	}
	return err
}
