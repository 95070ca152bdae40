package redis_test

import (
	"crypto/tls"
	neturl "net/url"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services/internal/conformancetest"
	"github.com/keepblox-go/keepblox/services/redis"
)

// deployments are a single node, and a Cluster.
func deployments(t *testing.T) map[string][]*testservers.Valkey {
	return map[string][]*testservers.Valkey{
		"node": {testservers.StartValkey(t)}, "cluster": testservers.StartValkeyCluster(t, 2),
	}
}

func TestUserNeedsOnlyTheManualsRights(t *testing.T) {
	t.Parallel()
	var command []any
	for word := range strings.FieldsSeq(fleettest.FromManual(t, "ACL SETUSER")) {
		command = append(command, word)
	}
	for name, nodes := range deployments(t) {
		t.Run(name, func(t *testing.T) {
			for _, node := range nodes {
				do(t, node, command...)
			}
			url, database := "redis://game:PASSWORD@"+nodes[0].Addr(), file(t)
			conformancetest.Run(t, open(t, url, database), open(t, url, database))
			for _, node := range nodes {
				if denied := do(t, node, "ACL", "LOG"); denied != "[]" {
					t.Errorf("the server denied %s", denied)
				}
			}
		})
	}
}

func TestServerThatRefusesInfoInScriptsWorks(t *testing.T) {
	t.Parallel()
	network, database := testservers.StartProxy(t, testservers.StartValkey(t).URL()), file(t)
	network.Replace("'INFO'", "'NOPE'") // only a script puts a command's name in quotes
	conformancetest.Run(t, open(t, network.URL(), database), open(t, network.URL(), database))
}

func TestValkeyIsAnotherNameForTheScheme(t *testing.T) {
	t.Parallel()
	server, database := testservers.StartValkey(t), file(t)
	owner := fleettest.NewBeater(t, open(t, "valkey://"+server.Addr(), database))
	owner.Beat()
	if pulse := owner.SeenBy(open(t, server.URL(), database)); pulse.Seq != owner.Seq {
		t.Errorf("under the other name, the pulse is %+v", pulse)
	}
}

func tlsQuery(ca, cert, key string) string {
	query := neturl.Values{}
	for name, path := range map[string]string{"tls_ca": ca, "tls_cert": cert, "tls_key": key} {
		if path != "" {
			query.Set(name, path)
		}
	}
	return "?" + query.Encode()
}

func TestTLSTakesAnAuthorityAndAClientCertificate(t *testing.T) {
	t.Parallel()
	c := testservers.NewCertificates(t)
	for name, nodes := range map[string][]*testservers.Valkey{
		"node": {testservers.StartValkey(t)}, "cluster": testservers.StartValkeyCluster(t, 1),
	} {
		t.Run(name, func(t *testing.T) {
			rest, database := nodes[0].ServeTLS(t, c)+tlsQuery(c.CA, c.ClientCert, c.ClientKey), file(t)
			backend := open(t, "rediss://"+rest, database)
			fleettest.SubscriberSurvives(t, backend, nodes[0].TerminateConnections)
			owner := fleettest.NewBeater(t, backend)
			owner.Beat()
			if pulse := owner.SeenBy(open(t, "valkeys://"+rest, database)); pulse.Seq != owner.Seq {
				t.Errorf("the pulse is %+v", pulse)
			}
		})
	}
}

func TestTLSTakesTheGamesOwnConfiguration(t *testing.T) {
	t.Parallel()
	c := testservers.NewCertificates(t)
	addr := testservers.StartValkey(t).ServeTLS(t, c)
	client, err := tls.LoadX509KeyPair(c.ClientCert, c.ClientKey)
	must(t, err)
	own := redis.TLS(&tls.Config{Certificates: []tls.Certificate{client}})
	backend, err := redis.Open(t.Context(), "rediss://"+addr+tlsQuery(c.CA, "", ""), openPrimary(t, file(t)), own)
	must(t, err)
	must(t, backend.Close())
	_, err = redis.Open(t.Context(), "redis://"+addr, openPrimary(t, file(t)), own)
	if err == nil || !strings.Contains(err.Error(), "rediss://") {
		t.Errorf("with a URL for plain text: %v", err)
	}
}

func TestTLSThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	c, strangers := testservers.NewCertificates(t), testservers.NewCertificates(t)
	addr := testservers.StartValkey(t).ServeTLS(t, c)
	for url, want := range map[string]string{
		"rediss://" + addr + tlsQuery("", c.ClientCert, c.ClientKey):           "unknown authority",
		"rediss://" + addr + tlsQuery(strangers.CA, c.ClientCert, c.ClientKey): "unknown authority",
		"rediss://" + addr + tlsQuery(c.CA, "", ""):                            "tls_cert",
		"rediss://" + addr + tlsQuery(c.CA, c.ClientCert, ""):                  "tls_key",
		"rediss://" + addr + tlsQuery(c.CA, c.ClientCert, strangers.ClientKey): "does not match",
		"rediss://" + addr + tlsQuery(c.ClientKey, "", ""):                     "no certificate",
		"rediss://" + addr + tlsQuery(c.CA+".absent", "", ""):                  "no such file",
		"redis://" + addr + tlsQuery(c.CA, "", ""):                             "rediss://",
	} {
		_, err := redis.Open(t.Context(), url, openPrimary(t, file(t)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", url, err, want)
		}
	}
}
