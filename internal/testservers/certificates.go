package testservers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certificates are the PEM files of a new authority, and of a server on loopback and a client that it has signed.
type Certificates struct {
	CA                    string
	ServerCert, ServerKey string
	ClientCert, ClientKey string
}

// NewCertificates writes them to a folder that goes when the test ends.
func NewCertificates(t T) Certificates {
	t.Helper()
	dir, err := os.MkdirTemp("", "keepblox-certificates-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	in := func(name string) string { return filepath.Join(dir, name) }
	c := Certificates{in("ca.pem"), in("server.pem"), in("server.key"), in("client.pem"), in("client.key")}

	ca := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	caKey, err := issue("authority", ca, nil, nil, c.CA, in("ca.key"))
	check(t, err)
	server := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(loopback)}}
	_, err = issue("server", server, ca, caKey, c.ServerCert, c.ServerKey)
	check(t, err)
	_, err = issue("client", &x509.Certificate{}, ca, caKey, c.ClientCert, c.ClientKey)
	check(t, err)
	return c
}

// issue writes a certificate and its new key. Without an issuer, the certificate signs itself.
func issue(
	name string, cert, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey, certFile, keyFile string,
) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer, issuerKey = cert, key
	}
	cert.Subject = pkix.Name{CommonName: name}
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, cert, issuer, key.Public(), issuerKey)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return key, errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}
