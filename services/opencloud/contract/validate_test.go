package contract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/sharedfiles"
	"github.com/keepblox-go/keepblox/services/opencloud/internal/traffic"
)

func loadContract(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile(sharedfiles.Path(t, "roblox/open-cloud.openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// validate returns how an exchange breaks the contract, or nil if it does not.
func validate(ctx context.Context, spec *openapi3.T, e traffic.Exchange) error {
	item := spec.Paths.Value(e.Template)
	if item == nil || item.GetOperation(e.Method) == nil {
		return errors.New("it has no such operation")
	}
	operation := item.GetOperation(e.Method)
	r, err := http.NewRequestWithContext(ctx, e.Method, e.URI, bytes.NewReader(e.Body))
	if err != nil {
		return err
	}
	r.Header = e.Header
	err = undeclared(operation, r.URL.Query(), e)
	if err != nil {
		return err
	}
	request := &openapi3filter.RequestValidationInput{
		Request:    r,
		PathParams: e.Params,
		Route: &routers.Route{
			Spec: spec, Path: e.Template, PathItem: item, Method: e.Method, Operation: operation,
		},
		Options: &openapi3filter.Options{
			AuthenticationFunc:  openapi3filter.NoopAuthenticationFunc,
			SkipSettingDefaults: true,
		},
	}
	err = openapi3filter.ValidateRequest(ctx, request)
	if err != nil {
		return err
	}
	// The contract describes only success, and some tests plant a value that is not JSON on purpose.
	if e.Status != http.StatusOK || !jsontext.Value(e.Answer).IsValid() {
		return nil
	}
	return openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request,
		Status:                 e.Status,
		Header:                 http.Header{"Content-Type": {"application/json"}},
		Body:                   io.NopCloser(bytes.NewReader(e.Answer)),
	})
}

// undeclared finds the misspelt names that OpenAPI lets through and Roblox would ignore.
func undeclared(operation *openapi3.Operation, query url.Values, e traffic.Exchange) error {
	for name := range query {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("it has no parameter %q", name)
		}
	}
	if len(e.Body) == 0 {
		return nil
	}
	if operation.RequestBody == nil || e.ContentLength != int64(len(e.Body)) {
		return errors.New("the body is unexpected, or has no Content-Length")
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal(e.Body, &members); err != nil {
		return err
	}
	for name := range members {
		if operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties[name] == nil {
			return fmt.Errorf("it has no member %q", name)
		}
	}
	return nil
}
