// Package contract has only tests. They check the requests that opencloudtest's servers received during other tests,
// and the answers that they gave, against Roblox's OpenAPI contract.
//
// It is a module of its own, which keeps the OpenAPI library out of users' module graphs. `make test` records the
// traffic of the root module's tests, and then runs these.
package contract
