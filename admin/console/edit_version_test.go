package console

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAnEditNamesTheSchemaVersionOfItsPage(t *testing.T) {
	s := newSite(t, Options{})
	s.plant("ann", record(`{"Coins":5}`))
	const edit = `{"store":"Players","key":"ann","patch":"[]","schemaVersion":%d}`
	for _, path := range []string{"/api/edit/preview", "/api/edit"} {
		s.expect(s.request(path, fmt.Sprintf(edit, 1)), http.StatusUnprocessableEntity)
		s.expect(s.request(path, fmt.Sprintf(edit, 0)), ok)
	}
}
