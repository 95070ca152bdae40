package postgres

import "testing"

func TestAnotherMachineIsReachedOnlyOverVerifiedTLSUnlessTheURLSaysOtherwise(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	t.Setenv("PGSERVICE", "")
	for url, wantVerified := range map[string]bool{
		"postgres://game@db.example/game":                     true,
		"postgres://game@db.example/game?pool_max_conns=2":    true,
		"postgres://game@localhost,db.example/game":           true,
		"postgres:///game?host=db.example":                    true,
		"postgres://game@db.example/game?sslmode=prefer":      false,
		"postgres://game@db.example/game?a=b&sslmode=disable": false,
		"postgres://game@localhost/game":                      false,
		"postgres://game@127.0.0.1,[::1]/game":                false,
		"postgres:///game?host=/run/postgresql":               false,
	} {
		config, _, err := parseURL(url)
		if err != nil {
			t.Fatal(url, err)
		}
		tls := config.ConnConfig.TLSConfig
		verified := tls != nil && !tls.InsecureSkipVerify
		for _, fallback := range config.ConnConfig.Fallbacks {
			verified = verified && fallback.TLSConfig != nil
		}
		if verified != wantVerified {
			t.Errorf("%s: verified TLS is %t", url, verified)
		}
	}
}
